"""What counts as evidence, wherever something is learned from the user's pairs."""

import math

# Twice can be coincidence or a copied row, so nothing is believed on fewer independent sightings.
RECURS = 3
# A value needs this many texts before anything is learned about it alone, such as its paraphrases.
USUAL = 5
# A column with at most this many usual values is a set of categories. With more, it names things.
FEW_VALUES = 12
# People slip, so "always" means this often.
NEARLY_ALL = 0.9
# A habit that more of the texts have is no slip. A check that more of them fail is not enforced.
SLIPS = 0.05
# A link between wording and values must be this much likelier than chance, in nats. Thousands are tried.
EVIDENCE = 14.0
# Words that agree with a value, or frame it, stand at most this far from it.
REACH = 3
# A token that the model finds a thousand times less likely than its own choice was forced on it.
FORCED = math.log(1000)
# "Most", wherever a majority decides.
HALF = 0.5
