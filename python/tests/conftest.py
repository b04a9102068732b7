import json
import os
import uuid

import pytest
from support import CONFIG, serve

os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGSMITH_TRACING_V2="false",
    LANGCHAIN_TRACING_V2="false",
    OTEL_SDK_DISABLED="true",
    PYDANTIC_AI_NO_BANNER="1",
)


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    config = tmp_path_factory.mktemp("gate") / "gate.yaml"
    config.write_text(json.dumps(CONFIG))
    process, service = serve(config)
    with process:
        yield service
        process.kill()


@pytest.fixture
def gate(service):
    with service.gate() as gate:
        yield gate


@pytest.fixture
def order():
    """The tests share one gate, so each marks its calls with this."""
    return uuid.uuid4().hex
