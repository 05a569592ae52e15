"""What each part of a familiar rule adds to its length, in nats.

A price is about the log of the number of choices. Types leave few, so these are lower than the
prices of the same parts in the open grammar.
"""

FORM = 1
"""To pick one of the forms."""

# What is done with an axis, or with the values of an array
EACH_POSITION = 0.3
EACH_VALUE = 0.7
ONE = 1
"""One code, or one position of a short axis."""
AT_WORK = 1.2
OFF = 1.5
EACH_CLASS = 1.2
"""All that share a value of an attribute, as the days of a week do."""
ONE_CLASS = 1.5
WEEKEND = 1.7
ONE_WEEKDAY = 2.7
EITHER_ROLE = -0.2
"""A team plays at home or away. What holds of both together says more, so it goes first."""
SECOND_ARRAY = 0.6
LONGEST = 3.6
"""No selection of entries is longer."""

# What is said of a selection
CASE = 0.7
"""The examples have shown the split by its own evidence, so it only has to be pointed at."""
BLEND = 1.5
"""How much later one thinks of the exact total of all posts. It asks no more evidence."""
WEIGHT = 1
DISTINCT = 1.2
SCALED = 1
TOLERANCE = 1.5
RUN = 1.5
WINDOW = 3
STEP = 0.7
"""For each step from one cell of a succession to the other."""
SPELL = 1.5

# Rules on single entries and on pairs
MATCH = 1
COMPARISON = 2
COMPANY = 2
TABLE = 1
SOONER = 1
"""What one entry may be is thought of before how many there are. This orders, and asks nothing."""
GAP = 1.5
RANK = 2.5
