async def test_a_voice_message_arrives_in_the_chat_of_a_voice_channel(sim, guild, ann, bot):
    room = guild.add_channel("Booth", kind="voice")
    await ann.send_voice_message(room, b"OggS sound", 1.5)
    message = await sim.until(lambda: bot.cached_messages and bot.cached_messages[-1])
    [sound] = message.attachments
    assert message.flags.voice and sound.is_voice_message() and not message.content
    assert (sound.content_type, sound.duration) == ("audio/ogg", 1.5)
    assert await sound.read() == b"OggS sound"
    await message.reply("Heard")
    assert room.messages[-1].text == "Heard"
