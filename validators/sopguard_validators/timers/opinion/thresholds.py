"""How much say the second opinion has. Each value is a probability, chosen on cases that it was not fitted to."""

NEGLIGIBLE = 0.02
"""Text less likely than this to be about timeouts is read closely only if it stands beside a rule."""
RULED_OUT = 0.03
"""Below this a reading is dismissed. At or above it, a draft that the tables contradict is reviewed, not held."""
UNLIKELY = 0.1
"""Text less likely than this to be about timeouts needs the tables' own evidence to count as such."""
PLAUSIBLE = 0.4
"""The least backing for the rules engine to be sure of the tables' reading."""
LIKELY = 0.6
"""Text this likely to be about timeouts must be accounted for."""
FIRM = 0.8
"""Backing that settles the tables' doubts."""
CERTAIN = 0.9
"""An answer about one wait that the tables adopt where their words say nothing."""
