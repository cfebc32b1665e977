"""The real server, as a subprocess, through a real client."""

import asyncio

from mcp.types import ElicitResult

from socium.assistant.connection import connect

from support.studies import SOCIUM


class Assistant:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async def run(self, study):
        status = await self.call("start_run", study=study)
        while status["state"] == "running":
            status = await self.call("run_status", study=study, wait_seconds=20)
        assert status["state"] == "done", status
        return status


def converse(home, conversation, *arguments, **options):
    async def main():
        command = [*SOCIUM, "mcp", *arguments, "--home", str(home.path)]
        async with connect(command, read_timeout_seconds=120, **options) as client:
            return await conversation(Assistant(client))

    return asyncio.run(main())


def person(answers, shown):
    async def answer(context, params):
        shown.append(params.message)
        return answers.pop(0)

    return answer


def yes():
    return ElicitResult(action="accept", content={"approve": True})
