"""A run that is killed anywhere, or whose disk fails, ends as one that was left alone.

The ordinary suite tries a sample of the moments. `make test-crashes` tries every write in turn, and
1,000 seeded random moments.
"""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from crash_jobs import JOBS, SKILL, TOOLS
from places import BUILD, SANITIZED

EVERYWHERE = "WFRUN_CRASH_EVERYWHERE" in os.environ
SHARDS = range(8 if EVERYWHERE else 1)
STRIDE = len(SHARDS) if EVERYWHERE else 251 if SANITIZED else 67
MOMENTS = 1000 // len(SHARDS) if EVERYWHERE else 4 if SANITIZED else 12
START = ("job.yaml", "--id", "job", "--json")
RESUME = ("resume", "job", "--json")
ROLLBACK = ("rollback", "job", "--json")


class Trial:
    """One job in a fresh folder, with an honest person to decide what it asks."""

    def __init__(self, wf, model, job):
        self.wf, self.model, self.job = wf, model, job
        model.respond = job.play
        self.reset()

    def reset(self):
        shutil.rmtree(self.wf.dir)
        self.wf.dir.mkdir()
        self.model.requests.clear()
        files = {"job.yaml": self.job.workflow, "notify.yaml": SKILL, "tools.yaml": TOOLS}
        for name, text in {**files, "ledger.txt": ""}.items():
            self.wf.write(name, text)

    def decide(self, request):
        if request["kind"] == "question":
            return self.wf("answer", request["id"], "42")
        if request["kind"] == "approval":
            return self.wf("approve", request["id"])
        line = request["args"]["line"]
        verdict = ("done", "--output", f'"sent {line}"') if line in self.wf.ledger else ("retry",)
        return self.wf("resolve", request["id"], *verdict)

    def drive(self, first, again, launch=None):
        """Goes on until the run ends. `launch` may break a command, and then returns None."""
        command = first
        for _ in range(40):
            result = launch(command) if launch else self.wf(*command, code=None)
            if result is None:
                launch = None
                self.wf.wait_until(lambda: not self.strays(), "the tools to be ended")
                shown = self.wf("show", "job", "--json", code=None)
                if shown.code == 0 and self.has_ended(shown.json, first):
                    return shown.json
                command = first if shown.code else again
            elif result.code == 3:
                for request in result.json["pending"]:
                    self.decide(request)
                command = again
            else:
                assert "status" in result.json, result.stderr
                return result.json
        raise AssertionError("the run never ended")

    @staticmethod
    def has_ended(report, command):
        if command == ROLLBACK:
            return report.get("rollback") == "succeeded"
        return report["status"] not in ("running", "interrupted", "waiting")

    def strays(self):
        found = []
        for pid in filter(str.isdigit, os.listdir("/proc")):
            try:
                if Path(os.readlink(f"/proc/{pid}/cwd")).is_relative_to(self.wf.dir):
                    found.append(pid)
            except OSError:  # it has ended
                pass
        return found

    def outcome(self, report):
        """All that must not depend on where the run was killed."""
        self.wf.wait_until(lambda: not self.strays(), "the keepers to leave")
        with closing(sqlite3.connect(self.wf.dir / ".wfrun/state.db")) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            finished = db.execute(
                "SELECT kind, step FROM calls WHERE status = 'succeeded' ORDER BY 1, 2"
            ).fetchall()
            asked = db.execute("SELECT count(*) FROM calls WHERE kind = 'model'").fetchone()[0]
        assert len(self.model.requests) <= asked, "a model was asked with no record of it"
        return report["status"], report["outputs"], sorted(self.wf.ledger), finished


class WriteFault:
    """Breaks the Nth write, counted afresh in the command that `stage` names."""

    def __init__(self, wf, kind, at, stage):
        self.wf, self.kind, self.stage, self.commands, self.fired = wf, kind, stage, 0, False
        self.mark = wf.outside / "fault-reached"
        self.mark.unlink(missing_ok=True)
        self.env = {
            "LD_PRELOAD": BUILD / "tests/write_faults.so",
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "WRITE_FAULT": kind,
            "WRITE_FAULT_AT": at,
            "WRITE_FAULT_MARK": self.mark,
        }

    def __call__(self, command):
        self.commands += 1
        if self.commands - 1 != self.stage:
            return self.wf(*command, code=None)
        result = self.wf(*command, code=None, env=self.env)
        self.fired = self.mark.exists()
        if self.fired and self.kind == "kill":
            assert result.code == -signal.SIGKILL
        elif self.fired:
            assert result.code in (0, 1, 2, 3), result.stderr
        return None if self.fired else result


def sweep(trial, kind, shard, attempt, expected):
    """Breaks every STRIDE-th write of each command in turn. Returns how many it broke."""
    broken = 0
    for stage in range(40):
        for at in range(1 + shard + (0 if EVERYWHERE else 7 * stage), 100_000, STRIDE):
            fault = WriteFault(trial.wf, kind, at, stage)
            trial.reset()
            assert attempt(fault) == expected, f"{kind} at write {at} of command {stage}"
            if not fault.fired:
                break
            broken += 1
        if fault.commands <= stage + 1:
            break
    print(f"{kind}: {broken} writes")
    return broken


def run_alone(trial):
    expected = trial.outcome(trial.drive(START, RESUME))
    status, _, ledger, _ = expected
    assert status == trial.job.status
    assert len(ledger) == len(set(ledger)) == trial.job.effects
    return expected


@pytest.mark.parametrize("shard", SHARDS)
@pytest.mark.parametrize("kind", ["kill", "error", "full"])
@pytest.mark.parametrize("job", JOBS)
def test_a_fault_at_any_write_changes_nothing(wf, model, job, kind, shard):
    trial = Trial(wf, model, JOBS[job])

    def attempt(fault):
        return trial.outcome(trial.drive(START, RESUME, fault))

    assert sweep(trial, kind, shard, attempt, run_alone(trial)) > 0


@pytest.mark.parametrize("shard", SHARDS)
def test_a_rollback_killed_at_any_write_undoes_each_effect_once_newest_first(wf, model, shard):
    trial = Trial(wf, model, JOBS["steps"])

    def attempt(fault):
        trial.drive(START, RESUME)
        effects = [line for line in wf.ledger if " mail to " in line]
        before = len(wf.ledger)
        outcome = trial.outcome(trial.drive(ROLLBACK, ROLLBACK, fault))
        undone = wf.ledger[before:]
        assert (undone[0], undone[-1]) == ("refund", "undo open shop")
        assert sorted(undone[1:-1]) == sorted(f"recall sent {line}" for line in effects)
        return outcome

    expected = attempt(None)
    assert expected[0] == "cancelled"
    assert sweep(trial, "kill", shard, attempt, expected) > 0


@pytest.mark.parametrize("shard", SHARDS)
@pytest.mark.parametrize("job", JOBS)
def test_a_kill_at_a_random_moment_changes_nothing(wf, model, job, shard):
    trial = Trial(wf, model, JOBS[job])
    expected = run_alone(trial)
    rand = random.Random(shard)
    span = [0.2]  # shrinks and grows towards the length of a command

    def launch(command):
        process = wf.start(*command)
        time.sleep(rand.random() * span[0])
        process.kill()
        result = process.wait(None)
        wf.processes.remove(process)
        process.close()
        killed.append(result.code == -signal.SIGKILL)
        span[0] *= 1.05 if killed[-1] else 0.95
        return None if killed[-1] else result

    kills = 0
    while kills < MOMENTS:
        killed = []
        trial.reset()
        assert trial.outcome(trial.drive(START, RESUME, launch)) == expected, f"kill {kills}"
        kills += sum(killed)


@pytest.mark.parametrize("kilobytes", range(16, 1600, 24) if EVERYWHERE else [64, 600])
def test_a_disk_that_really_fills_stops_the_run_resumable(wf, model, kilobytes):
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "mount", "-t", "tmpfs", "none", wf.outside]).returncode:
        pytest.skip("this user cannot mount a small file system")
    trial = Trial(wf, model, JOBS["steps"])
    expected = run_alone(trial)
    trial.reset()
    script = (
        f'mkdir .wfrun && mount -t tmpfs -o size={kilobytes}k none .wfrun && "$@"; code=$?; '
        "cp -a .wfrun saved; exit $code"
    )

    def launch(command):
        result = wf(*command, code=None, prefix=[*private, "sh", "-c", script, "sh"])
        (wf.dir / ".wfrun").rmdir()
        (wf.dir / "saved").rename(wf.dir / ".wfrun")
        assert result.code == 3 or "disk has room" in result.stderr, result.stderr
        assert result.code != 3 or kilobytes > 600

    assert trial.outcome(trial.drive(START, RESUME, launch)) == expected
