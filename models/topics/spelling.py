"""How words and phrases are usually written."""

from models.arrays import Int64s, State
from models.batch import Tokens


class Spellings:
    """Keeps, for each word slot, the spelling that leads a running majority vote among sampled occurrences."""

    def __init__(self) -> None:
        self.shown: list[str] = [""]
        """Changes only in `settle`, or when a slot gets a new word."""
        self._leads: list[int] = [0]
        self._challengers: dict[int, str] = {}

    def make_room(self, slots: int) -> None:
        more = slots - len(self.shown)
        self.shown += [""] * more
        self._leads += [0] * more

    def observe(self, tokens: Tokens, sightings: Int64s) -> None:
        """Count rows of (slot, first token, last token)."""
        shown, leads, challengers, source = self.shown, self._leads, self._challengers, tokens.source
        starts, ends = tokens.starts[sightings[:, 1]].tolist(), tokens.ends[sightings[:, 2]].tolist()
        for slot, start, end in zip(sightings[:, 0].tolist(), starts, ends, strict=True):
            spelling = source[start:end]
            if not shown[slot]:
                shown[slot], leads[slot] = spelling, 1
            elif spelling == challengers.get(slot, shown[slot]):
                leads[slot] += 1
            elif leads[slot]:
                leads[slot] -= 1
            else:
                challengers[slot], leads[slot] = spelling, 1

    def settle(self) -> list[int]:
        """Let the challengers that have won be shown, and return their slots."""
        changed = [slot for slot, spelling in self._challengers.items() if spelling != self.shown[slot]]
        for slot in changed:
            self.shown[slot] = self._challengers[slot]
        self._challengers = {}
        return changed

    def forget(self, slots: list[int]) -> None:
        for slot in slots:
            self.shown[slot] = ""

    def state(self) -> State:
        return {"shown": list(self.shown), "leads": list(self._leads), "challengers": list(self._challengers.items())}

    def restore(self, state: State) -> None:
        self.shown, self._leads = list(state["shown"]), list(state["leads"])
        self._challengers = dict(state["challengers"])
