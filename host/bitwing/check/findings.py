"""What the steps of the bench test find."""

from collections import defaultdict


class Findings:
    """`reasons` are why it must not fly. `keys` are what to put in the file, by table."""

    def __init__(self) -> None:
        self.reasons: list[str] = []
        self.keys: dict[str, dict[str, str]] = defaultdict(dict)

    def measured(self, key: str, value: object, given: object, is_wrong: bool) -> None:
        """Notes a key of `[control.sensors]`, and a reason if the file's value will not do."""
        self.keys["control.sensors"][key] = str(value)
        if is_wrong:
            self.reasons.append(f"{key} is {given} in the file, but {value} on the aircraft")

    @property
    def toml(self) -> str:
        return "\n\n".join(
            "\n".join([f"[{table}]", *(f"{key} = {value}" for key, value in keys.items())])
            for table, keys in self.keys.items()
        )
