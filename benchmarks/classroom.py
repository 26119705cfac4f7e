"""Forty students press Run at once. Each is a client of Streamlit's own protocol, since forty browsers would not fit."""

import asyncio
import math
import re
import time
import urllib.request

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.apps import app, megabytes

STUDENTS = 40


class Client:
    async def open(self, url):
        cookie = (await asyncio.to_thread(urllib.request.urlopen, url)).headers["set-cookie"].partition(";")[0]
        address = f"{url.replace('http', 'ws')}/_stcore/stream"
        self.socket = await connect(address, origin=url, additional_headers={"cookie": cookie}, max_size=None)
        self.widgets, self.timers, self.page, self.cached = {}, {}, "", set()
        return self

    async def send(self, query="", fragment="", **values):
        message = BackMsg()
        rerun = message.rerun_script
        rerun.query_string, rerun.page_script_hash, rerun.fragment_id, rerun.is_auto_rerun = (
            query,
            self.page,
            fragment,
            bool(fragment),
        )
        rerun.cached_message_hashes.extend(self.cached)
        for key, value in values.items():
            state = rerun.widget_states.widgets.add(id=self.widgets[key])
            if isinstance(value, list):
                state.string_array_value.data.extend(value)
            else:
                setattr(state, "trigger_value" if value is True else "string_value", value)
        await self.socket.send(message.SerializeToString())

    async def tick(self, fragment, interval):
        while True:
            await asyncio.sleep(interval)
            await self.send(fragment=fragment)

    async def until(self, words):
        """Reads on to the end of the script run that shows the words, and runs fragments' timers as a browser does."""
        seen = False
        while True:
            data = await self.socket.recv()
            message, seen = ForwardMsg.FromString(data), seen or words.encode() in data
            if message.metadata.cacheable:
                self.cached.add(message.hash)
            if kind := message.delta.new_element.WhichOneof("type"):
                id = getattr(getattr(message.delta.new_element, kind), "id", "")
                self.widgets[id.split("-", 2)[-1].replace(".", "_")] = id
            if message.HasField("navigation"):
                self.page = message.navigation.page_script_hash
            if message.HasField("auto_rerun") and (fragment := message.auto_rerun.fragment_id) not in self.timers:
                self.timers[fragment] = asyncio.create_task(self.tick(fragment, message.auto_rerun.interval))
            if (
                seen
                and message.HasField("script_finished")
                and message.script_finished != message.FINISHED_EARLY_FOR_RERUN
            ):
                while self.timers:
                    self.timers.popitem()[1].cancel()
                return


async def _class(url, passcode, token):
    teacher = await Client().open(url)
    await teacher.send(f"teacher={token}")
    await teacher.until("Lend to the class")
    await teacher.send(class_lent=["DeepSeek"])
    await teacher.until("Lend to the class")
    await asyncio.sleep(4)
    students = [await Client().open(url) for _ in range(STUDENTS)]
    for student in students:
        await student.send()
        await student.until("Passcode")
        await student.send(passcode=passcode)
        await student.until("requests left")

    async def press(student):
        started = time.perf_counter()
        await student.send(run=True)
        await student.until("outcome answered")
        return time.perf_counter() - started

    rounds = []
    for _ in range(3):
        await asyncio.sleep(1)
        rounds.append(sorted(await asyncio.gather(*map(press, students))))
    return sorted(rounds, key=lambda times: times[-2])[1]


def classroom(_url):
    with app("--classroom", "--server.address=127.0.0.1", DEEPSEEK_API_KEY="sk-benchmark-0123456789") as process:
        time.sleep(1)
        process.log.seek(0)
        passcode, token = re.search(r"Passcode: +(\w+).*teacher=(\S+)", process.log.read(), re.DOTALL).groups()
        times = asyncio.run(asyncio.wait_for(_class(process.url, passcode, token), 50))
        p95 = times[math.ceil(0.95 * STUDENTS) - 1]
        yield f"{len(times)} finished; median {times[STUDENTS // 2]:.2f} s, p95 {p95:.2f} s; server {megabytes(process):.0f} MB"


ROWS = [classroom]
