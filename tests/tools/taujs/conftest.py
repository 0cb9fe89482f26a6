import pytest
from support.taujs import DevServer


@pytest.fixture
def boot(sandbox):
    """Boots stand-in dev servers in the sandbox's project, and ends them afterwards."""
    servers = []

    def start(*arguments, project=sandbox.project, started=True, **more):
        servers.append(DevServer(project, *arguments, **more))
        return servers[-1].start() if started else servers[-1]

    yield start
    for server in servers:
        server.kill()
