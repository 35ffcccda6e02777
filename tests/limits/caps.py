"""What every trial of a limit runs under."""

MIB = 1 << 20
CAPS = ["prlimit", f"--data={2048 * MIB}", "--cpu=30"]


def assert_refused(result, said):
    told = " ".join(line for line in result.stderr.splitlines() if " | " not in line)
    assert result.code in (1, 2) and said in " ".join(told.split()), result.stderr[:900]
