package dev.pghush.lab.postgres;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** A cluster in a temporary folder. PostgreSQL refuses to run as root, so for root it runs as nobody. */
final class LocalHost implements Host {
    private final Path bin;
    private final Scratch scratch = new Scratch();
    private final int port = Machine.freePort();

    LocalHost(Path bin) throws IOException {
        this.bin = bin;
        Machine.handOver(scratch.path());
    }

    @Override
    public String run(String... command) throws IOException {
        return new Child(Machine.unprivileged(command), Map.of("LC_ALL", "C", "HOME", directory())).succeed();
    }

    @Override
    public String program(String name) {
        return bin.resolve(name).toString();
    }

    @Override
    public String directory() {
        return scratch.path().toString();
    }

    @Override
    public String listen() {
        return "listen_addresses = '127.0.0.1'\nport = " + port + "\n";
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public String reach(int target) {
        return "host=127.0.0.1 port=" + target;
    }

    @Override
    public void close() {
        scratch.close();
    }
}
