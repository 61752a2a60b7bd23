"""The answers that are right although the OpenAPI document cannot predict them."""

import re

import schemathesis
from schemathesis import Case, HookContext, Response
from schemathesis.core.failures import AcceptedNegativeData, Failure
from schemathesis.openapi.checks import RejectedPositiveData, UseAfterFree

# The owner of the run's key, as `./x fuzz api` makes it.
OWNER = "api-fuzzer"

# Refusals of requests that fit the document, as patterns for "CODE FIELD: DETAIL".
REFUSALS = [
    # These depend on the store, the settings or the clock.
    r"(unknown_domain|blocked_destination|own_domain|reserved_alias|idempotency_key_reused) ",
    r"link_(deleted|blocked|purged) ",
    r"(scheme_not_allowed|private_host|url_too_long) ",
    r"invalid_expiry expiresAt: .* is in the past",
    r"invalid_query cursor: cursor must be the nextCursor",
    r"invalid_query tz: .* is not an IANA time zone",
    # URLs and hosts are read as a browser reads them, which no `format` or pattern describes.
    r"(invalid_url|credentials_in_url|invalid_domain) ",
    r"invalid_target destination: ",
    # A date or a time in any of ISO 8601's spellings, which is more than `date` and `date-time` allow.
    r"invalid_query (from|to): .* is not a time",
    # These relate one value to another.
    r"invalid_expiry startsAt: startsAt must be before",
    r"invalid_rules .*from must be before until",
    r"invalid_query from: `from` must be before",
    r"invalid_query interval: That is over \d+ buckets",
    r"invalid_alias customAlias: A private link",
    r"invalid_split split: .* one with a weight above 0",
    # These are measured in bytes, or after trimming.
    r"body_too_large ",
    r"invalid_password password: A password is 1 to \d+ bytes",
    r"invalid_(title|tags|field) (title|tags|reason): .* cannot hold a control character",
]


@schemathesis.hook
def filter_failure(context: HookContext, failure: Failure, case: Case, response: Response) -> bool:
    """Whether the failure stands."""
    if isinstance(failure, RejectedPositiveData):
        problem = response.json()
        refusal = f"{problem['code']} {problem.get('field')}: {problem['detail']}"
        return not any(re.match(pattern, refusal, re.DOTALL) for pattern in REFUSALS)
    if isinstance(failure, AcceptedNegativeData) and case.path == "/api/v1/shorten/bulk":
        # A bad item fails alone, inside a 200.
        return not any("detail" in result for result in response.json()["results"])
    if isinstance(failure, UseAfterFree):
        # A deleted link can still be read, and deleted again.
        return not (case.path.startswith("/api/v1/urls/") and case.method in ("GET", "DELETE"))
    return True


@schemathesis.hook
def before_call(context: HookContext, case: Case, kwargs: dict[str, object]) -> None:
    """Answers are fed back into requests, and banning or erasing the key's own owner would end the run."""
    if isinstance(case.body, dict) and case.body.get("owner") == OWNER:
        case.body["owner"] = "someone-else"
