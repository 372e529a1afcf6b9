"""Inflectors that learn rules, not weights."""

from morpholens.systems.rule_learners.analogy import Analogy
from morpholens.systems.rule_learners.atp import ATP
from morpholens.systems.rule_learners.gcm import GeneralizedContext
from morpholens.systems.rule_learners.learner import RuleLearner
from morpholens.systems.rule_learners.majority import Majority
from morpholens.systems.rule_learners.mgl import MinimalGeneralization

RULE_LEARNERS: dict[str, type[RuleLearner]] = {
    "analogy": Analogy,
    "atp": ATP,
    "majority": Majority,
    "mgl": MinimalGeneralization,
    "gcm": GeneralizedContext,
}
BASELINES = ("analogy", "atp", "majority")  # Those that are quick enough to stand beside every system.
