"""A DNS server on loopback that answers as a headless Service does: one address for each replica."""

import socket
import socketserver
import struct
import threading

_HEADER_BYTES, _A, _IN = 12, 1, 1


class Names(socketserver.UDPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        # By the first label of a name.
        self.addresses = {}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def target(self, label, port):
        return f"dns://127.0.0.1:{self.server_address[1]}/{label}.forage.test:{port}"

    def finish_request(self, request, client):
        query, connection = request
        question = query[_HEADER_BYTES : query.index(0, _HEADER_BYTES) + 5]
        label, (kind, _) = question[1 : 1 + question[0]].decode(), struct.unpack("!HH", question[-4:])
        found = list(self.addresses.get(label, ())) if kind == _A else []
        # 0xC00C points back to the question's name.
        answers = [struct.pack("!HHHIH", 0xC00C, _A, _IN, 0, 4) + socket.inet_aton(one) for one in found]
        header = query[:2] + struct.pack("!HHHHH", 0x8180, 1, len(answers), 0, 0)
        connection.sendto(b"".join([header, question, *answers]), client)

    def stop(self):
        self.shutdown()
        self.server_close()
