"""All that a study's results support. Each part is worked out when it is first asked for."""

import math
from collections import Counter
from functools import cached_property

import pandas as pd

from robustness.analysis import mitigations
from robustness.analysis.confounds import judge
from robustness.analysis.contest import Contest
from robustness.analysis.mitigations import Gain
from robustness.analysis.ranking import Ranking
from robustness.analysis.results import Results
from robustness.analysis.statistics import holm
from robustness.analysis.verdicts import Judgement, Subject
from robustness.study.cell import Condition
from robustness.study.study import Claim, Study


class Findings:
    def __init__(self, study: Study, table: pd.DataFrame) -> None:
        self.study = study
        self.table = table

    @cached_property
    def results(self) -> Results:
        return Results(self.study, self.table)

    @cached_property
    def statuses(self) -> Counter[str]:
        return Counter(self.table["status"])

    @cached_property
    def rankings(self) -> dict[Condition, Ranking]:
        """One for each of the study's noisy conditions, whether or not it has results."""
        family = {
            condition: damage.p if (damage := contest.on("degradation")) else math.nan
            for condition, contest in self._contests.items()
            if len(contest.panel.planned_columns) > 1
        }
        adjusted = dict(zip(family, holm(list(family.values())), strict=True))
        return {
            condition: Ranking(
                contest,
                [self.claim(claim) for claim in self.study.claims if claim.condition == condition],
                judge(self.study, contest, Subject(condition)),
                adjusted.get(condition, math.nan),
            )
            for condition, contest in self._contests.items()
        }

    def claim(self, claim: Claim) -> Judgement:
        """Its `holds` is True, False or None (could not be checked), and `reason` says why."""
        contest = self._contests.get(claim.condition) or Contest(self.results, claim.condition)
        return judge(self.study, contest, Subject(claim.condition, claim))

    def judgement(self, subject: Subject) -> Judgement:
        judgements = self.rankings[subject.condition].judgements
        return next(each for each in judgements if each.subject == subject)

    @cached_property
    def gains(self) -> list[Gain]:
        """Each mitigation, method and upper bound against none."""
        return mitigations.gains(self.results)

    @cached_property
    def rival_gains(self) -> list[Gain]:
        """Each mitigation against each other one. Where methods compete, the ranking does that."""
        compete = self.study.contest != "model"
        return [] if compete else mitigations.gains(self.results, between_mitigations=True)

    @cached_property
    def _contests(self) -> dict[Condition, Contest]:
        return {condition: Contest(self.results, condition) for condition in self.study.conditions}


def analyse(study: Study, table: pd.DataFrame) -> Findings:
    """`table` is the study's long table, with a row for every cell."""
    return Findings(study, table)
