"""The voice server's two sockets: the wss gateway and UDP."""

import asyncio
import json
import struct

from aiohttp import WSMsgType, web

from .certificate import HOST, certificate
from .protocol import Close, Op, Socket

DISCOVERY = struct.Struct(">HHI64sH")  # request (1) or response (2), length, SSRC, address, port
GOODBYES = (1000, 1001)


class VoiceServer(asyncio.DatagramProtocol):
    def __init__(self, voice):
        self.voice, self.sim = voice, voice.sim
        self.endpoint = self.udp = self._runner = None
        self._sockets, self._starting = set(), asyncio.Lock()

    async def start(self):
        async with self._starting:
            if self._runner:
                return
            certificate().trust_in_this_process()
            app = web.Application()
            app.router.add_get("/", self._serve)
            self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
            await self._runner.setup()
            context = certificate().server_context()
            await web.TCPSite(self._runner, HOST, 0, ssl_context=context).start()
            self.endpoint = f"{HOST}:{self._runner.addresses[0][1]}"
            loop = asyncio.get_running_loop()
            self.udp, _ = await loop.create_datagram_endpoint(lambda: self, local_addr=(HOST, 0))

    async def stop(self):
        if self._runner:
            self.udp.close()
            for socket in list(self._sockets):
                await socket.close(code=1000)
            await self._runner.cleanup()

    def datagram_received(self, data, address):
        if len(data) == DISCOVERY.size and data.startswith(b"\0\1"):
            _, length, ssrc, _, _ = DISCOVERY.unpack(data)
            if link := self._link(ssrc):
                link.discovered = address
                found = DISCOVERY.pack(2, length, ssrc, address[0].encode(), address[1])
                self.udp.sendto(found, address)
        elif (link := self._link(int.from_bytes(data[8:12]))) and address == link.address:
            link.room.hear_bot(data)

    def _link(self, ssrc):
        return next((link for link in self.voice.links if link.ssrc == ssrc), None)

    async def _serve(self, request):
        websocket = web.WebSocketResponse(autoping=False, timeout=1)
        await websocket.prepare(request)
        socket, link = Socket(websocket), None
        self._sockets.add(websocket)
        writer = asyncio.create_task(socket.write())
        answering = not self.voice.unresponsive
        if answering:
            socket.send(Op.HELLO, {"v": 8, "heartbeat_interval": 13750})
        try:
            async for frame in websocket:
                if not answering:
                    continue
                if frame.type is WSMsgType.PONG:
                    socket.pongs += 1
                elif frame.type is WSMsgType.BINARY and link:
                    await link.receive(frame.data[0], frame.data[1:])
                elif frame.type is WSMsgType.TEXT:
                    message = json.loads(frame.data)
                    op, data = message["op"], message["d"]
                    if op == Op.HEARTBEAT:
                        socket.send(Op.HEARTBEAT_ACK, {"t": data["t"]})
                    elif link:
                        await link.receive(op, data)
                    else:
                        link = await self._authenticate(socket, op, data)
                self.sim.changed()
        finally:
            writer.cancel()
            self._sockets.discard(websocket)
            said_goodbye = websocket.close_code in GOODBYES and not socket.dropped
            if link and link.socket is socket and said_goodbye:
                link.end()
            self.sim.changed()
        return websocket

    async def _authenticate(self, socket, op, data):
        if op not in (Op.IDENTIFY, Op.RESUME):
            return await socket.refuse(self.sim, Close.NOT_AUTHENTICATED, "Not authenticated")
        given = (data["token"], data["session_id"], int(data["server_id"]))
        link = next((each for each in self.voice.links if each.credentials == given), None)
        if op == Op.RESUME:
            if not (link and link.connected):
                return await socket.refuse(
                    self.sim, Close.SESSION_INVALID, "Session no longer valid"
                )
            link.resume(socket, data.get("seq_ack", -1))
            return link
        if not link:
            return await socket.refuse(
                self.sim, Close.AUTHENTICATION_FAILED, "Authentication failed"
            )
        if not data.get("max_dave_protocol_version"):
            return await socket.refuse(self.sim, Close.DAVE_REQUIRED, "DAVE is required")
        if link.socket:  # identifying again starts afresh, with the same token
            link = link.room.link = link.successor()
        link.identify(socket)
        return link
