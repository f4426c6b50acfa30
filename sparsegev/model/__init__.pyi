from .cohort import ScaleError as ScaleError
from .model import Model as Model
