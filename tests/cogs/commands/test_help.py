import re


async def test_help_names_only_commands_that_exist(server):
    text = (await server.alice.command(server.channel, "help")).text
    named = set(re.findall(r"`/([a-z ]+)`", text))
    assert "play" in named
    assert named <= {command.qualified_name for command in server.client.tree.walk_commands()}
