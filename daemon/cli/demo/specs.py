"""The specs scene: an author edits a proposal, and every answer follows the last save."""

from ..client import Client
from .stage import Stage

_SOURCE = "spec/spec.emu"
_OLD_STEP = "If _value_ is *NaN*, return _gauge_.[[Low]]."
_NEW_STEP = "If _value_ is *NaN*, return _gauge_.[[Reading]]."
_LAST_STEP = "1. Return _value_.\n    </emu-alg>"
_CLOSING_TAG = "\n  </emu-clause>"


def play(stage: Stage) -> None:
    stage.title("specs: a proposal, fresh after every save")
    with stage.attach("spec", "lines") as client:
        stage.say("The project is an ecmarkup proposal, so it is the edition `local`.")
        _read(stage, client)

        stage.say("Who calls that operation?")
        stage.call(
            client,
            "spec_crossrefs",
            id="ClampReading",
            edition="local",
            direction="in",
            include_cross_spec=False,
        )

        stage.say("The author changes a step. The very next call has it.")
        stage.edit(_SOURCE, _OLD_STEP, _NEW_STEP)
        _read(stage, client)

        stage.say("A save that does not parse leaves the last good text, and says so.")
        stage.edit(_SOURCE, _LAST_STEP + _CLOSING_TAG, _LAST_STEP)
        _read(stage, client)


def _read(stage: Stage, client: Client) -> None:
    stage.call(client, "clause_get", id="ClampReading", edition="local")
