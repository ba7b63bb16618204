package dev.pghush.lab.postgres;

import static java.util.Objects.requireNonNull;

import com.github.dockerjava.api.model.PortBinding;
import java.io.IOException;
import java.io.InterruptedIOException;
import org.testcontainers.Testcontainers;
import org.testcontainers.containers.Container;
import org.testcontainers.containers.ExecConfig;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/** A cluster in PostgreSQL's official image. The container only idles, so that the server can be stopped and started. */
final class ContainerHost implements Host {
    private static final int PORT = 5432;

    private final GenericContainer<?> container;

    ContainerHost(int major) {
        container = new GenericContainer<>("postgres:" + major);
        container
                .withCommand("sleep", "infinity")
                .withExposedPorts(PORT)
                .withAccessToHost(true)
                // The cluster trusts whoever reaches it.
                .withCreateContainerCmdModifier(create -> requireNonNull(create.getHostConfig())
                        .withInit(true)
                        .withPortBindings(PortBinding.parse("127.0.0.1::" + PORT)))
                .waitingFor(Wait.forSuccessfulCommand("true"))
                .start();
    }

    @Override
    public String run(String... command) throws IOException {
        try {
            Container.ExecResult result = container.execInContainer(
                    ExecConfig.builder().user("postgres").command(command).build());
            if (result.getExitCode() != 0) {
                throw new IOException(
                        command[0] + " failed in the container:\n" + result.getStdout() + result.getStderr());
            }
            return result.getStdout();
        } catch (InterruptedException e) {
            throw new InterruptedIOException(command[0]);
        }
    }

    @Override
    public String program(String name) {
        return name;
    }

    @Override
    public String directory() {
        return "/tmp";
    }

    @Override
    public String listen() {
        return "listen_addresses = '*'\n";
    }

    @Override
    public int port() {
        return container.getMappedPort(PORT);
    }

    @Override
    public String reach(int target) {
        if (target == port()) {
            return "host=127.0.0.1 port=" + PORT;
        }
        Testcontainers.exposeHostPorts(target);
        return "host=" + GenericContainer.INTERNAL_HOST_HOSTNAME + " port=" + target;
    }

    @Override
    public void close() {
        container.stop();
    }
}
