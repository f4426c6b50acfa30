"""From samples to a fit, and from a fit to a model that can be stored and applied."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
