"""With no time limit, work is counted, and the count is for the whole problem however many components it has."""

from dataclasses import dataclass, field, replace


@dataclass
class Account:
    """The work that all components together have spent on proofs."""

    spent: float = 0


@dataclass(frozen=True)
class Allowance:
    """A component's ``share`` of the work that is divided by size, and the ``account`` of the work that is not."""

    share: float = 1.0
    account: Account = field(default_factory=Account)

    def part(self, share: float) -> "Allowance":
        return replace(self, share=self.share * share)
