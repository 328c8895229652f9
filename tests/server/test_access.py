"""Tokens, guards and limits."""

import re
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest
from starlette.exceptions import HTTPException

from interturn.fleet import queries, tokens
from interturn.fleet.store import Store
from interturn.fleet.types import ConflictError
from interturn.server.pages.forms import own_address
from interturn.server.protection import limits
from interturn.server.settings import Settings
from tests.server.serving import Server, cycle, minute

RECORDS = "/api/motors/pump/records"
HTML = {"Accept": "text/html"}
PAGES = ["/", "/motors/pump", "/maintenance", "/quarantine", "/diagnose", "/docs"]
FORMS = ["/alarms/1/acknowledge", "/alarms/1/shelve", "/alarms/1/close", "/motors/pump/rewind"]


def routes(client, headers):
    paths = client.get("/openapi.json", headers=headers).json()["paths"]
    return [(method.upper(), path.format(name="pump", id=1)) for path in paths for method in paths[path]]


def secret(headers):
    return headers["Authorization"].removeprefix("Bearer ")


@pytest.mark.parametrize(
    ("settings", "exposed"),
    [
        ({}, False),
        ({"host": "::1"}, False),
        ({"host": "LocalHost"}, False),
        ({"host": "0.0.0.0"}, True),
        ({"host": ""}, True),
        ({"host": "127.0.0.1.example"}, True),
        ({"allowed_hosts": ("motors.example",)}, True),
    ],
)
def test_only_loopback_is_unexposed(settings, exposed):
    assert Settings(**settings).exposed is exposed


def test_every_write_needs_the_token_that_the_schema_names(serve, bearer):
    client, held = serve(), {scope: bearer(scope) for scope in ("read", "ingest", "operator")}
    paths = client.get("/openapi.json").json()["paths"]
    writes = {
        (method.upper(), path.format(name="pump", id=1)): operation["x-scope"]
        for path in paths
        for method, operation in paths[path].items()
        if method != "get"
    }
    assert {path.rpartition("/")[2] for (_, path), scope in writes.items() if scope == "ingest"} <= {
        "records",
        "readings",
    }
    assert all(path.startswith("/api/alarms/") for (_, path), scope in writes.items() if scope == "operator")
    assert all(scope == "admin" for (method, _), scope in writes.items() if method == "DELETE")
    assert (writes["POST", RECORDS], writes["POST", "/api/alarms/1/close"]) == ("ingest", "operator")
    writes |= {("POST", path): "operator" if "alarms" in path else "admin" for path in FORMS}
    for (method, path), needed in writes.items():
        assert client.request(method, path).status_code == 401
        assert client.request(method, path, headers={"Authorization": "Bearer wrong"}).status_code == 401
        for scope, headers in held.items():
            assert (client.request(method, path, headers=headers).status_code == 403) == (scope != needed), path


def test_an_operator_works_alarms_under_its_own_name(serve, bearer, short):
    short()
    client = serve(host="0.0.0.0")
    client.headers.update(bearer("operator"))
    [alarm] = client.get("/api/alarms").json()["items"]
    assert client.post(f"/api/alarms/{alarm['id']}/acknowledge").json()["log"][-1]["by"] == "ops"


def test_a_token_can_be_limited_to_some_motors(serve, store, cli):
    made = cli("fleet", "token", "--motor", "pump", "--motor", "a/b", "--database", store.name).out.strip()
    client = serve()
    client.headers["Authorization"] = f"Bearer {made}"
    answers = [client.post(f"/api/motors/{name}/records", content=cycle(0)) for name in ("pump", "a%2Fb", "fan", "a")]
    assert [answer.status_code for answer in answers] == [201, 404, 403, 403]
    assert queries.overview(store).quarantined == 1
    assert "a/b, pump" in cli("fleet", "tokens", "--database", store.name).out
    assert "Only an ingest" in cli("fleet", "token", "--motor", "a", "--scope", "admin", "--database", store.name).err


def test_only_a_new_fleet_gives_away_its_first_token(tmp_path, store):
    with Store(tmp_path / "new.db") as new:
        assert tokens.check_token(new, tokens.create_first_token(new)).scope == "admin"
        tokens.revoke_token(new, 1)
        for claimed in (new, store):
            with pytest.raises(ConflictError):
                tokens.create_first_token(claimed)


def test_forwarded_addresses_are_believed_only_from_a_named_proxy(tmp_path):
    def statuses(proxy):
        transport = httpx.HTTPTransport(local_address=proxy)
        with httpx.Client(base_url=server.url, transport=transport, trust_env=False) as client:
            return {client.get("/health", headers={"X-Forwarded-For": f"127.0.1.{n}"}).status_code for n in range(5)}

    options = ("--database", tmp_path / "fleet.db", "--rate-limit", 0.1, "--trust-proxy", "127.0.0.2")
    with Server(tmp_path / "log", *options) as server:
        assert (statuses("127.0.0.2"), statuses("127.0.0.3")) == ({200}, {200, 429})


def test_the_schema_describes_every_parameter_and_field(client):
    schema = client.get("/openapi.json").json()
    operations = [operation for path in schema["paths"].values() for operation in path.values()]
    assert all("Needs " in operation["description"] for operation in operations)
    described = {(one["summary"], p["name"]): p for one in operations for p in one.get("parameters", ())}
    bodies = re.findall(r"schemas/([\w-]+)", str([operation.get("requestBody") for operation in operations]))
    for name in {*bodies, *(name for name in schema["components"]["schemas"] if name.split("-")[0] == "Motor")}:
        described |= {(name, key): field for key, field in schema["components"]["schemas"][name]["properties"].items()}
    assert len(described) > 60
    assert [where for where, item in described.items() if not item.get("description")] == []


def test_reading_is_free_on_loopback_but_not_through_a_proxy(serve):
    client = serve()
    for path in [*PAGES, RECORDS, "/metrics", "/openapi.json"]:
        assert client.get(path).status_code == 200
        assert client.get(path, headers={"X-Forwarded-For": "127.0.0.2"}).status_code == 401


def test_every_read_needs_a_token_off_loopback(serve, bearer):
    client, reader, logger = serve(host="0.0.0.0"), bearer("read"), bearer("ingest")
    reads = [path for method, path in routes(client, reader) if method == "GET" and path != "/health"]
    for path in [*reads, *PAGES, "/openapi.json", "/nowhere"]:
        assert client.get(path).status_code == 401
        assert client.get(path, headers=logger).status_code == 403
        assert client.get(path, headers=reader).status_code in (200, 404)
    assert client.post("/diagnose").status_code == 401
    assert client.get("/health").json() == {"status": "ok"}
    assert client.get("/motors/pump?days=7", headers=HTML).headers["location"].endswith("=%2Fmotors%2Fpump%3Fdays%3D7")


def test_a_token_in_the_url_is_no_token(serve, bearer):
    assert serve().post(RECORDS, params={"token": secret(bearer())}, content=cycle(0)).status_code == 401


def test_revoking_stops_a_token_and_its_browsers_at_once(serve, bearer, store):
    client, admin = serve(host="0.0.0.0"), bearer()
    cookie = client.post("/sign-in", data={"token": secret(admin)}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and secret(admin) not in cookie
    assert client.get("/").status_code == 200
    tokens.revoke_token(store, tokens.list_tokens(store)[0].id)
    assert client.get("/").status_code == 401
    assert client.post(RECORDS, headers=admin, content=cycle(0)).status_code == 401


def test_signing_out_ends_the_session_itself(serve, bearer):
    client = serve(host="0.0.0.0")
    cookie = client.post("/sign-in", data={"token": secret(bearer())}).headers["set-cookie"].partition(";")[0]
    client.post("/sign-out")
    assert client.get("/", headers={"Cookie": cookie}).status_code == 401


def test_a_logger_cannot_sign_in(serve, bearer):
    answer = serve().post("/sign-in", data={"token": secret(bearer("ingest"))})
    assert (answer.status_code, answer.cookies) == (403, {})


@pytest.mark.parametrize(
    "address", ["//other.example", "/\\other.example", "https://other.example", "/\t/other.example"]
)
def test_signing_in_never_leads_to_another_site(address):
    assert own_address(address) == "/"


def test_the_demo_token_is_shown_only_to_this_machine(serve):
    assert "itn_demo" in serve(demo_token="itn_demo").get("/sign-in").text
    assert "itn_demo" not in serve(demo_token="itn_demo", host="0.0.0.0").get("/sign-in").text


def test_foreign_host_names_are_refused(serve, bearer):
    local, named, admin = serve(), serve(allowed_hosts=("Motors.example",)), bearer()
    for host, statuses in {
        "localhost:8000": (200, 200),
        "[::1]:8000": (200, 200),
        "motors.example": (400, 200),
        "other.example": (400, 400),
        "localhost.other.example": (400, 400),
        "[": (400, 400),
    }.items():
        assert tuple(one.get("/", headers=admin | {"Host": host}).status_code for one in (local, named)) == statuses


def test_other_sites_may_only_link(client, store):
    for foreign in ({"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert client.post(RECORDS, headers=foreign, content=cycle(0)).status_code == 403
        assert client.post("/diagnose", headers=foreign).status_code == 403
        assert client.get(RECORDS, headers=foreign).status_code == 403
    assert queries.overview(store).records == 0
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}).status_code == 200
    assert client.post(RECORDS, headers={"Origin": str(client.base_url)}, content=cycle(0)).status_code == 201


def test_pages_run_only_our_script_and_name_no_other_site(client):
    for path in [*PAGES, "/sign-in", "/nowhere"]:
        answer = client.get(path, headers=HTML)
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "script-src 'self';" in policy
        assert "unsafe" not in policy or path == "/diagnose"  # A report brings its own styles.
        assert not re.search(r'(src|href|action)="(\w+:|//)', answer.text)


def test_size_is_limited_whether_or_not_it_is_declared(serve, bearer, store):
    client, admin = serve(max_upload_mb=0.01), bearer()
    for body in (b"1" * 10_001, iter([b"1" * 1000] * 11)):
        answer = client.post(RECORDS, headers=admin, content=body)
        assert answer.status_code == 413 and "over 0.01 MB" in answer.json()["detail"]
    assert client.post("/diagnose", files={"file": ("a.csv", b"1" * 20_000)}).status_code == 413
    assert client.post("/api/motors", headers=admin, content=iter([b" " * 60_000] * 2)).status_code == 413
    assert queries.overview(store).quarantined == 0


def test_a_stalled_upload_is_given_up(client, monkeypatch):
    monkeypatch.setattr(limits, "STALL_S", 0.05)
    with closing(HTTPConnection("127.0.0.1", client.base_url.port, timeout=60)) as connection:
        connection.request("POST", RECORDS, b"Ia", {**client.headers, "content-length": "100"})
        assert connection.getresponse().status == 408


def test_one_client_over_its_rate_holds_up_no_other(serve, bearer):
    client, eager, other = serve(requests_per_s=0.001), bearer("ingest"), bearer("ingest")
    answers = [
        client.post(RECORDS, headers=who, content=cycle(0), params={"time": minute(0)}) for who in (eager, eager, other)
    ]
    assert [answer.status_code for answer in answers] == [201, 429, 200]
    assert int(answers[1].headers["retry-after"]) > 0


def test_a_bucket_refills_at_its_rate_up_to_its_burst():
    now = [0.0]
    limit = limits.RateLimit("calls", per_s=2, burst=3, clock=lambda: now[0])
    for now[0], allowed in ((0, 3), (1, 2), (100, 3)):
        for _ in range(allowed):
            limit.spend("logger")
        with pytest.raises(HTTPException, match="Try again in 1 s"):
            limit.spend("logger")
