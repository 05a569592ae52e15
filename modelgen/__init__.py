"""Learn constraint models from example solutions."""

from pkgutil import extend_path

# Lets a checkout find modelgen.backends and modelgen.templates in an installed copy.
__path__ = extend_path(__path__, __name__)
