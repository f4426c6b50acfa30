"""Plots of an `Analysis`. Each draws on the matplotlib axes that it is given, or on new ones, and returns them."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
