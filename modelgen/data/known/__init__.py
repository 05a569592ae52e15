"""Join the constraints that a user already has to examples and learned models."""

from modelgen.data.known.join import join_known
from modelgen.data.known.merge import add_known

__all__ = ["add_known", "join_known"]
