"""The real web server and daemon."""

import os
import signal
import subprocess
from contextlib import suppress

import psutil
import requests

from speechmart.pipelines.run import run_study
from speechmart.warehouse.inputs import changes_since_release
from speechmart.warehouse.layout import Layout
from studies import SPEECHMART, command, free_port, query, record, wait_for

RERUN = """mutation { launchRun(executionParams: {selector: {
  repositoryLocationName: "speechmart", repositoryName: "__repository__", jobName: "__ASSET_JOB",
  assetSelection: [{path: ["repeatability"]}], assetCheckSelection: []}}) { __typename } }"""
PLACE = 'repositoryLocationName: "speechmart", repositoryName: "__repository__"'
LAUNCH = f"""mutation {{ launchRun(executionParams: {{selector: {{{PLACE}, jobName: "refresh"}}}})
  {{ ... on LaunchRunSuccess {{ run {{ id }} }} }} }}"""
SENSOR = f"""{{ sensorOrError(sensorSelector: {{{PLACE}, sensorName: "refresh_on_change"}})
  {{ ... on Sensor {{ sensorState {{ id }} }} }} }}"""
STOP_SENSOR = 'mutation { stopSensor(id: "%s") { __typename } }'
ERRORS = """{ logsForRun(runId: "%s") { ... on EventConnection { events {
  ... on ExecutionStepFailureEvent { error { message cause { message } } } } } } }"""
FROM_FAILURE = """mutation { launchRunReexecution(
  reexecutionParams: {parentRunId: "%s", strategy: FROM_FAILURE}) { __typename } }"""


def test_a_dropped_in_recording_and_a_rerun_asset_get_published(study):
    with (study / "study.toml").open("a") as settings:
        settings.write('[schedule]\nsettle_s = 2\ncron = "0 3 29 2 *"\n')
    run_study(study)
    port, layout = free_port(), Layout(study)

    def ask(graphql):
        with suppress(requests.ConnectionError):
            url = f"http://127.0.0.1:{port}/graphql"
            return requests.post(url, json={"query": graphql}, headers=key, timeout=120).json()[
                "data"
            ]

    def statuses():
        runs = ask("{ runsOrError { ... on Runs { results { status } } } }")
        return runs and [run["status"] for run in runs["runsOrError"]["results"]]

    def has_asset(name):
        nodes = ask("{ assetNodes { assetKey { path } } }")["assetNodes"]
        return {"assetKey": {"path": [name]}} in nodes

    ui = psutil.Popen(
        [SPEECHMART, "ui", study, "--port", str(port)],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),  # as `&` in a script
    )
    try:
        link = ui.stdout.readline().split()[-1]
        key = {"Authorization": f"Bearer {link.partition('token=')[2]}"}
        assert wait_for(statuses) == ["SUCCESS"] * 2  # those of the command line
        assert requests.get(link, timeout=120).ok
        assert requests.get(link.partition("?")[0], timeout=120).status_code == 403
        record(study, "PAT-ALPHA", 4)
        wait_for(lambda: statuses() == ["SUCCESS"] * 3, 300)
        assert query(study, "select count(distinct recording_id) from features") == [(13,)]

        assert ask(RERUN) == {"launchRun": {"__typename": "LaunchRunSuccess"}}
        wait_for(lambda: statuses() == ["SUCCESS"] * 5, 300)
        assert not changes_since_release(layout)

        assert ask(STOP_SENSOR % ask(SENSOR)["sensorOrError"]["sensorState"]["id"])
        (study / "sql").mkdir()
        (study / "sql/mine.sql").write_text("select count(*) as n\nfrom recordings\nwhere ((")
        wait_for(lambda: has_asset("mine"))
        assert has_asset("repeatability")
        failed = ask(LAUNCH)["launchRun"]["run"]["id"]
        wait_for(lambda: statuses() == ["FAILURE"] + ["SUCCESS"] * 5, 300)
        assert "sql/mine.sql, line 3" in str(ask(ERRORS % failed))
        (study / "sql/mine.sql").write_text("select count(*) as n from recordings")
        wait_for(
            lambda: "The result of sql/mine.sql." in str(ask("{ assetNodes { description } }"))
        )
        ask(FROM_FAILURE % failed)
        wait_for(lambda: statuses()[0] in ("SUCCESS", "FAILURE") and len(statuses()) == 7, 300)
        assert query(study, "from mine") == [(13,)]

        family = ui.children(recursive=True)
        pids = {process.pid for process in family}
        listening = [c for c in psutil.net_connections() if c.pid in pids and c.status == "LISTEN"]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        assert "Stop it first" in command("forget", "PAT-ALPHA", "--study", study, "--yes").stderr
    finally:
        family = ui.children(recursive=True)
        ui.kill()
        ui.stdout.close()
        _, alive = psutil.wait_procs([ui, *family], timeout=90)
        alive = [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
        for process in alive:
            process.kill()
    assert not alive
