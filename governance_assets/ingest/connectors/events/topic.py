"""Where a Kafka topic is, and how to reach it."""

import re
from collections.abc import Iterator
from typing import Any, Self
from urllib.parse import unquote

from pydantic import Field, field_validator

from governance_assets.config import ConfigModel, Names
from governance_assets.errors import GovernanceError

_BROKER, _NAME = r"(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?", r"[A-Za-z0-9._-]{1,249}"
_URL = re.compile(rf"(?i:kafka)://({_BROKER}(?:,{_BROKER})*)/({_NAME})/?(?:\?(.*))?")


class Topic(ConfigModel):
    """A Kafka topic of OpenLineage events and change sets."""

    brokers: Names = Field(min_length=1)
    """Each as `host:port`."""
    topic: str
    """The topic's name."""
    group: str = Field(default="governance-assets", min_length=1)
    """The consumer group to which progress is reported."""
    settings: dict[str, Any] = Field(default_factory=dict, repr=False)
    """Settings of librdkafka, such as `security.protocol` and `sasl.password`."""

    @field_validator("brokers")
    @classmethod
    def _hosts(cls, brokers: list[str]) -> list[str]:
        hosts = [host.strip() for broker in brokers for host in broker.split(",")]
        if not all(re.fullmatch(_BROKER, host) for host in hosts):
            raise ValueError("write each broker as `host:port`. A login goes under `settings`.")
        return hosts

    @field_validator("topic")
    @classmethod
    def _name(cls, name: str) -> str:
        if not re.fullmatch(_NAME, name):
            raise ValueError("a topic's name holds only letters, digits, `.`, `_` and `-`.")
        return name

    @classmethod
    def from_url(cls, url: str) -> Self:
        if not (found := _URL.fullmatch(url)):
            raise GovernanceError(
                "Write a Kafka URL as kafka://host:port/topic. Settings and a login follow it, as in "
                "?security.protocol=SASL_SSL&sasl.mechanism=PLAIN&sasl.username=...&sasl.password=..."
            )
        pairs = (pair.partition("=") for pair in (found[3] or "").split("&") if pair)
        settings = {key: unquote(value) for key, _, value in pairs}
        return cls(brokers=[found[1]], topic=found[2], settings=settings)

    @property
    def label(self) -> str:
        return f"kafka://{','.join(self.brokers)}/{self.topic}"

    def client_settings(self) -> dict[str, Any]:
        own = {"bootstrap.servers": ",".join(self.brokers), "group.id": self.group}
        return own | dict(_dotted(self.settings, ""))


def _dotted(settings: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """HOCON reads `security.protocol` as a key within a key."""
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
