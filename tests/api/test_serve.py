"""The `sopguard serve` command, in processes of its own."""

import os
import re
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.command import sopguard
from tests.support.fleet import config, save
from tests.support.loans import RULE, reply
from tests.support.provider import Provider
from tests.support.server import ServeCommand, bearer, eventually, new_key

LOANS = "/api/v1/config/loans"


def total(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def test_an_open_server_will_not_listen_beyond_loopback():
    ran = sopguard("serve", "--open", "--host", "0.0.0.0", "--port", "0")
    assert ran.code == 2 and "loopback only" in ran.err


def test_a_port_in_use_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = sopguard("serve", "--port", taken.getsockname()[1])
    assert ran.code == 2 and "cannot listen" in ran.err


def test_sigterm_lets_a_request_finish_and_the_log_holds_no_sop_or_key(tmp_path):
    key, asked, may_answer = new_key("admin", "acme"), threading.Event(), threading.Event()
    (tmp_path / "sopguard.yaml").write_text("server: {log_level: debug, shutdown_seconds: 120}")

    def slow(_):
        asked.set()
        may_answer.wait(120)
        return reply()

    def refuses_connections(port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) != 0

    with (
        Provider(respond=slow) as provider,
        ServeCommand(tmp_path, "--model", "test", "--base-url", provider.url) as server,
        httpx2.Client(base_url=server.url, headers=bearer(key), timeout=None) as client,
        ThreadPoolExecutor(1) as thread,
    ):
        client.put(f"{LOANS}?key={key}", content=f"not JSON: {RULE}", headers={"X-Request-ID": "abc-1"})
        client.get(f"/{key}")
        saving = thread.submit(save, client, "loans")
        assert asked.wait(120)
        server.process.terminate()
        eventually(lambda: refuses_connections(client.base_url.port))
        may_answer.set()
        assert (saving.result()["status"], server.process.wait()) == ("ok", 0)

    assert RULE not in server.text and key not in server.text
    refusal = next(line for line in server.lines if line.get("request_id") == "abc-1")
    expected = {"route": "save_config", "status": 422, "problem": "invalid-input", "key_id": key.split("_")[1]}
    assert (expected | {"tenant_id": "acme", "chatbot_id": "loans"}).items() <= refusal.items()
    assert server.lines[-1]["message"] == "stopped"


def test_metrics_add_up_over_workers_and_outlive_one(tmp_path):
    operator = bearer(new_key("operator")) | {"X-Tenant-ID": "acme", "Connection": "close"}

    def workers_that_listed():
        client.get("/api/v1/chatbots")
        return {line["pid"] for line in server.lines if line.get("route") == "list_chatbots"}

    with (
        ServeCommand(tmp_path, "--workers", 2) as server,
        httpx2.Client(base_url=server.url, headers=operator, timeout=None) as client,
    ):
        eventually(lambda: len(workers_that_listed()) == 2)
        save(client, "loans")
        assert [client.get(LOANS).status_code for _ in range(20)] == [200] * 20
        loads = {"name": "sopguard_http_request_duration_seconds_count", "route": "load_config", "status": "200"}
        eventually(lambda: total(client, **loads) == 20 and total(client, "sopguard_enhancements_total") == 1)
        assert total(client, "sopguard_store_up") == 1
        assert not any(word in client.get("/metrics").text for word in ("acme", "loans"))

        os.kill(workers_that_listed().pop(), signal.SIGKILL)
        assert total(client, **loads) == 20
        assert server.stop() == 0


def test_spans_join_the_callers_trace_and_reach_a_collector(tmp_path):
    batches = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            batches.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response_only(200)
            self.end_headers()

    trace_id = "0af7651916cd43dd8448eb211c80319c"
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        endpoint = f"http://127.0.0.1:{collector.server_port}/v1/traces"
        (tmp_path / "sopguard.yaml").write_text(f"server: {{traces_endpoint: '{endpoint}', public_metrics: true}}")
        with ServeCommand(tmp_path) as server, httpx2.Client(base_url=server.url, timeout=None) as client:
            headers = {"traceparent": f"00-{trace_id}-b7ad6b7169203331-01"}
            client.put(f"{LOANS}?wait=120", json=config(), headers=headers | bearer(new_key("admin", "acme")))
            assert client.get("/metrics").status_code == 200
        collector.shutdown()

    sent = [ExportTraceServiceRequest.FromString(batch).resource_spans[0] for batch in batches]
    [span] = [span for part in sent for scope in part.scope_spans for span in scope.spans if span.name[:3] == "PUT"]
    attributes = {pair.key: pair.value.string_value for pair in span.attributes}
    assert (span.name, span.trace_id.hex()) == ("PUT /api/v1/config/{chatbot_id}", trace_id)
    assert (attributes["sopguard.chatbot_id"], attributes["sopguard.status"]) == ("loans", "ok")
    assert RULE.encode() not in b"".join(batches)
    assert trace_id in [line.get("trace_id") for line in server.lines]


def test_the_demo_is_locked_prints_its_way_in_and_leaves_the_real_store_alone(tmp_path):
    real = tmp_path / "real.db"
    with ServeCommand(tmp_path, "--demo", store=f"sqlite:///{real}") as server:
        key, link = re.findall(r"^    (\S+)$", server.output.read_text(), re.MULTILINE)
        with httpx2.Client(base_url=server.url, timeout=None, follow_redirects=True) as client:
            assert client.get("/api/v1/chatbots").status_code == 401
            chatbots = client.get("/api/v1/chatbots", headers=bearer(key)).json()["items"]
            assert "bookings" in client.get(link).text
    assert key not in server.text + link
    assert {chatbot["status"] for chatbot in chatbots} == {"ok", "review", "held"}
    assert not real.exists()
