"""A running tally of rows with sets of labels. Each batch is checked as it comes."""

from unconfuse.count.multilabel.columns import batch_of
from unconfuse.count.multilabel.counter import SetCounter, refuse_unlike_codings
from unconfuse.count.multilabel.sums import RunningSum
from unconfuse.count.request import Request
from unconfuse.errors import InputError, listed, option
from unconfuse.tally.clean import no_rows
from unconfuse.tally.codings import mixed_types
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label
from unconfuse.tally.multilabel import SetTallies
from unconfuse.tally.tally import ACTUAL, CLUSTER, PREDICTED
from unconfuse.tally.viewing import view


class SetBatches:
    """The tallies of the batches so far. A batch that is refused changes nothing."""

    def __init__(self, declared: Declared) -> None:
        self.declared = declared
        self._sum = RunningSum()
        self._labels: set[Label] = set()

    def hold(self, actual: object, predicted: object) -> bool:
        """Sets of labels are never kept to be counted later."""
        return False

    def count(self, request: Request) -> None:
        self.add(self._tallies_of(request))

    def _tallies_of(self, request: Request) -> SetTallies:
        batch, earlier = batch_of(request, None), self._sum.parts
        # Two indicators a row would have listed two labels.
        after_sets = bool(earlier) and len(earlier[0].labels.declared.labels) != 2
        counter = SetCounter(
            lambda: [batch], self.declared, request.origin, partial=True, after_sets=after_sets
        )
        return counter.count()

    def add(self, part: SetTallies) -> None:
        """Adds a batch's tallies, or all that another `SetBatches` has."""
        if not (len(part.rows.measures.rows) or part.labels.left_out.total):
            return
        labels = {label for name in (ACTUAL, PREDICTED) for label in part.labels.keys[name].labels}
        if not labels <= self._labels and (fault := mixed_types((self._labels | labels) - {None})):
            raise InputError(f"{fault.cause} That is across batches.", fault.remedy)
        if part.cases and CLUSTER in part.keys:
            # Viewing refuses a row with no cluster.
            declared = Declared(missing=self.declared.missing)
            view(part.cases.tally._replace(declared=declared), partial=True)
        if self._sum.parts:
            _refuse_unlike(self._sum.parts[0], part)
        self._sum.add(part)
        self._labels |= labels

    def tallies(self) -> SetTallies:
        """Those of every batch, which may be none."""
        if self._sum.parts:
            return self._sum.total()
        return self._tallies_of(Request({ACTUAL: [], PREDICTED: []}))

    def checked(self) -> SetTallies:
        """The same, after the checks that only all the rows allow."""
        whole = self.tallies()
        if not len(whole.rows.measures.rows):
            raise no_rows(whole.labels.left_out)
        refuse_unlike_codings(whole)
        return whole


def _refuse_unlike(first: SetTallies, part: SetTallies) -> None:
    for keyword, (mine, theirs) in {
        "weights": (one.rows.measures.weight is None for one in (first, part)),
        "clusters": (CLUSTER in one.keys for one in (first, part)),
    }.items():
        if mine != theirs:
            raise InputError(
                f"Some batches have {keyword} and others have none.",
                f"Pass {option(keyword)} with every batch, or with none.",
            )
    earlier, now = (one.labels.declared.labels for one in (first, part))
    if set(earlier) != set(now):
        this, others = (f"indicators of {listed(one)}" if one else "sets" for one in (now, earlier))
        raise InputError(
            f"This batch has {this}, but other batches had {others}.",
            "Pass the same columns in every batch, or each row's labels as a Python set.",
        )
    first.labels.declared.shared_with(part.labels.declared)
