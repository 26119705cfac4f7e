import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.app import running_app


def test_a_malformed_or_oversized_message_is_still_refused():
    with running_app("--server.maxWidgetStateSize=1") as url:
        for data, code in ((b"\xff\xff", 1002), (b"\xff" * 2_000_000, 1009)):
            with connect(f"{url.replace('http', 'ws')}/_stcore/stream", origin=url, proxy=None) as socket:
                socket.send(data)
                with pytest.raises(ConnectionClosed) as closed:
                    socket.recv(30)
                assert closed.value.rcvd.code == code
