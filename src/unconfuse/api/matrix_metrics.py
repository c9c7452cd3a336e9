"""The commonest metrics of a matrix, each as a method."""

from unconfuse.api.results import Result
from unconfuse.metrics.query import Average
from unconfuse.tally.labels import Label


class MatrixMetrics(Result):
    """A class metric is the positive class's, unless `label` or `average` says otherwise.

    0/0 is NaN, and `interval(...).reason` says why.
    """

    __slots__ = ()

    def accuracy(self) -> float:
        """The share of rows that is answered rightly."""
        return self.metric("accuracy")

    def error_rate(self) -> float:
        """The share of rows that is not answered rightly."""
        return self.metric("error_rate")

    def balanced_accuracy(self) -> float:
        """The mean of the classes' recalls."""
        return self.metric("balanced_accuracy")

    def mcc(self) -> float:
        """Matthews' correlation between the actual and the predicted classes, from -1 to 1."""
        return self.metric("mcc")

    def kappa(self) -> float:
        """Cohen's kappa: how far the agreement goes beyond chance, up to 1."""
        return self.metric("kappa")

    def precision(self, label: Label = None, average: Average | None = None) -> float:
        """The share of positive answers that is right, also called PPV: TP / (TP + FP)."""
        return self.metric("precision", label, average)

    def recall(self, label: Label = None, average: Average | None = None) -> float:
        """The share of positive cases that is found, also called sensitivity: TP / (TP + FN)."""
        return self.metric("recall", label, average)

    def f1(self, label: Label = None, average: Average | None = None) -> float:
        """The harmonic mean of precision and recall."""
        return self.metric("f1", label, average)

    def fbeta(self, beta: float, label: Label = None, average: Average | None = None) -> float:
        """The harmonic mean in which recall matters `beta` times as much as precision."""
        return self.metric("fbeta", label, average, beta=beta)

    def specificity(self, label: Label = None, average: Average | None = None) -> float:
        """The share of negative cases that is answered as negative: TN / (TN + FP)."""
        return self.metric("specificity", label, average)

    def npv(self, label: Label = None, average: Average | None = None) -> float:
        """The share of negative answers that is right: TN / (TN + FN)."""
        return self.metric("npv", label, average)

    def fpr(self, label: Label = None, average: Average | None = None) -> float:
        """The share of negative cases that is flagged, the Type I error rate: FP / (FP + TN)."""
        return self.metric("fpr", label, average)

    def fnr(self, label: Label = None, average: Average | None = None) -> float:
        """The share of positive cases that is missed, the Type II error rate: FN / (FN + TP)."""
        return self.metric("fnr", label, average)
