"""Inflectors that learn rules, not weights."""

from morpholens.systems.rule_learners.analogy import Analogy
from morpholens.systems.rule_learners.atp import ATP
from morpholens.systems.rule_learners.learner import RuleLearner
from morpholens.systems.rule_learners.majority import Majority

RULE_LEARNERS: dict[str, type[RuleLearner]] = {"analogy": Analogy, "atp": ATP, "majority": Majority}
