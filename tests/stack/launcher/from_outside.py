"""Run in a new network namespace: asks agentgateway's ports from here, and from a second namespace."""

import json
import subprocess
import sys
import time

import psutil

from stack.launcher import Stack

HERE = {"10.9.0.1": "10.9.0.1/24", "[fd00:9::1]": "fd00:9::1/64"}
THERE = ["10.9.0.2/24", "fd00:9::2/64"]


def run(*command):
    subprocess.run(command, check=True)


def second_namespace():
    holder = subprocess.Popen(["unshare", "-n", "sh", "-c", "echo; read _"], stdin=-1, stdout=-1)
    holder.stdout.readline()
    inside = ["nsenter", "-t", str(holder.pid), "-n"]
    run("ip", "link", "set", "lo", "up")
    run("ip", "link", "add", "near", "type", "veth", "peer", "far", "netns", str(holder.pid))
    for prefix, device, addresses in (([], "near", HERE.values()), (inside, "far", THERE)):
        for address in addresses:
            run(*prefix, "ip", "address", "add", address, "dev", device, *["nodad"] * (":" in address))
        run(*prefix, "ip", "link", "set", device, "up")
    return holder, inside


def answering(pid, hosts, prefix=()):
    """Each host, and the number of the process's ports that give it any HTTP answer."""
    ports = {one.laddr.port for one in psutil.Process(pid).net_connections("tcp") if one.status == "LISTEN"}

    def answers(host, port):
        curl = [*prefix, "curl", "-sk", "--noproxy", "*", "-m", "10", "-o", "/dev/null"]
        return any(
            subprocess.call([*curl, f"{scheme}://{host}:{port}/"]) == 0 for scheme in ("http", "https")
        )

    return {host: sum(answers(host, port) for port in ports) for host in hosts}


def main(binary, configs):
    holder, inside = second_namespace()
    with subprocess.Popen([binary, "-c", configs[0]], stdout=subprocess.DEVNULL) as plain:
        while subprocess.call(["curl", "-sf", "-o", "/dev/null", "127.0.0.1:15021/healthz/ready"]):
            assert plain.poll() is None
            time.sleep(0.05)
        results = [answering(plain.pid, HERE, inside)]
        plain.kill()
    for config in configs:
        with Stack(["gateway"], config=config, gateway=binary) as stack:
            stack.refill_buckets()
            pid = stack.pids["gateway"]
            results.append(answering(pid, HERE, inside) | answering(pid, ["127.0.0.1"]))
    holder.communicate(b"\n")
    print(json.dumps(results))


main(sys.argv[1], sys.argv[2:])
