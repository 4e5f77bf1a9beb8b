"""Checks an exchange against a GraphQL schema."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import graphql

from tasks.recordings import Exchange


def checker(file: Path) -> Callable[[Exchange], Iterator[str]]:
    schema = graphql.build_schema(file.read_text(), assume_valid=True)

    @functools.cache
    def parsed(text: str) -> tuple[graphql.DocumentNode, list[graphql.GraphQLError]]:
        document = graphql.parse(text)
        return document, graphql.validate(schema, document)

    def check(exchange: Exchange) -> Iterator[str]:
        request, reply = exchange.request["json"], exchange.response.get("json") or {}
        document, errors = parsed(request["query"])
        if errors:
            yield from (f"the query is not valid: {error.message}" for error in errors)
            return
        # Running the query on the recorded data checks the variables, and the type of every field.
        data = reply.get("data") or {}
        result = graphql.execute_sync(schema, document, data, None, request.get("variables"), field_resolver=_recorded)
        for error in result.errors or []:
            if not error.path:
                yield f"the variables are not valid: {error.message}"
            elif exchange.is_success and not reply.get("errors"):
                yield f"the reply is not valid: {error.message}"
        if exchange.is_success and not result.errors and not reply.get("errors") and result.data != data:
            yield "the reply has other fields or types than the query asks for"

    return check


def _recorded(parent: dict[str, Any], info: graphql.GraphQLResolveInfo[None], **_: object) -> Any:
    return parent.get(str(info.path.key))
