"""What a route can ask for, by annotating a parameter with one of these types."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from governance_assets.web.access import Access
from governance_assets.web.cache import ReadModelCache, View
from governance_assets.web.settings import Settings
from governance_assets.web.stewarding import Stewarding
from governance_assets.web.tokens import User


@dataclass(frozen=True)
class Services:
    settings: Settings
    access: Access
    cache: ReadModelCache
    stewarding: Stewarding


def services(request: Request) -> Services:
    found: Services = request.app.state.services
    return found


def _user(request: Request) -> User:
    """The guard has let the request in, and has refused any change by a viewer."""
    user: User = request.state.user
    return user


def _now(request: Request) -> View:
    return services(request).cache.now()


App = Annotated[Services, Depends(services)]
Me = Annotated[User, Depends(_user)]
Now = Annotated[View, Depends(_now)]
