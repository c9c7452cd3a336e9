"""Each method that an estimate can name: what people call it, and how a paper would describe it."""

from typing import NamedTuple

from unconfuse.intervals.estimate import CORRECTED


class Method(NamedTuple):
    title: str
    #: It ends "The intervals for ... are", with its citation.
    description: str
    #: What it is used for, where the figures have no names of their own.
    usual_use: str
    #: What is done where its name ends in `-corrected`.
    correction: str = "widened for small counts"
    #: The test that goes with it, where it is of a difference.
    test: str = "the same statistic"


_DELONG = "DeLong, DeLong and Clarke-Pearson 1988"
_POISSON = "with a Poisson bound for counts of 1 or 2 (Brown, Cai and DasGupta 2001)"
_REST = "other figures"

# fmt: off
METHODS = {
    "wilson": Method("Wilson", "Wilson's score intervals (Wilson 1927)", "proportions", _POISSON),
    "exact": Method("Clopper-Pearson", "exact (Clopper and Pearson 1934)", "proportions"),
    "korn-graubard": Method(
        "Korn-Graubard", "exact, on the effective sample size (Korn and Graubard 1998)",
        "proportions"),
    "miettinen-nurminen": Method(
        "Miettinen-Nurminen", "from score intervals for a ratio (Miettinen and Nurminen 1985)",
        "ratios", "with a Poisson bound for a count of 1"),
    "log": Method("Log", "from the log method (Simel, Samsa and Matchar 1991)", "ratios"),
    "woolf": Method("Woolf", "from the log odds ratio (Woolf 1955)", "odds ratios"),
    "mercaldo": Method(
        "Mercaldo", "on the logit scale (Mercaldo, Lau and Zhou 2007)", "predictive values"),
    "fleiss-cohen-everitt": Method(
        "Fleiss-Cohen-Everitt", "from the large-sample variance (Fleiss, Cohen and Everitt 1969)",
        "kappa"),
    "takahashi": Method("Takahashi", "from the delta method (Takahashi and others 2022)", "F1"),
    "delta": Method("Delta", "from the delta method", _REST),
    "log-delta": Method("Delta, log scale", "from the delta method on the log scale", _REST),
    "adjusted-delta": Method(
        "Adjusted delta",
        "from the delta method with pseudo-counts, which extends Agresti and Caffo (2000)", _REST),
    "adjusted-log": Method(
        "Adjusted log", "from the delta method on the log scale, with pseudo-counts",
        "ratios between models"),
    "jackknife": Method("Jackknife", "from the jackknife (Tukey 1958)", _REST),
    "score": Method("Score", "Wilson's (1927), extended to a bounded mean", _REST),
    "delong": Method("DeLong", f"DeLong's ({_DELONG})", "the AUC"),
    "delong-logit": Method(
        "DeLong, logit", f"DeLong's on the logit scale ({_DELONG})", "the AUC",
        "widened to reach Newcombe's (2006) score interval"),
    "delong-t": Method(
        "DeLong, t", f"DeLong's for paired scores ({_DELONG}), with Student's t",
        "differences in AUC"),
    "delong-unpaired": Method(
        "DeLong, unpaired", f"DeLong's for independent samples ({_DELONG})", "differences in AUC"),
    "tango": Method(
        "Tango", "Tango's (1998)", "differences of paired proportions",
        "moved to agree with the test (Miettinen 1976)",
        "McNemar's mid-p test (Fagerland, Lydersen and Laake 2013)"),
    "tango-mcnemar": Method(
        "Tango", "Tango's (1998)", "differences of paired proportions",
        test="McNemar's (1947) test, with no continuity correction"),
    "kosinski": Method(
        "Kosinski", "from the delta method", "differences in predictive value",
        "moved to agree with the test (Miettinen 1976)",
        "the weighted generalised score test (Kosinski 2013)"),
    "mover": Method(
        "MOVER", "built from each figure's own interval (Zou and Donner 2008)", "differences"),
    "newcombe": Method(
        "Newcombe", "hybrid score intervals (Newcombe 1998)",
        "differences of independent proportions"),
    "order-statistics": Method(
        "Order statistics", "from the binomial order statistics (Thompson 1936)", "medians"),
    "quasi-binomial": Method(
        "Quasi-binomial",
        "for a proportion of the effective sample size that the scatter between days implies "
        "(Wedderburn 1974; Williams 1982)", "periods' rates"),
    "design-effect": Method(
        "Design effect",
        "the usual intervals, stretched by the root of the design effect of days (Kish 1965)",
        "periods' other figures"),
    "lang-reiczigel": Method(
        "Lang-Reiczigel", "Lang and Reiczigel's (2014)", "the true rate"),
}
# fmt: on


def method_title(method: str | None) -> str:
    if not method:
        return ""
    title = METHODS[method.removesuffix(CORRECTED)].title
    return f"{title}, corrected" if method.endswith(CORRECTED) else title
