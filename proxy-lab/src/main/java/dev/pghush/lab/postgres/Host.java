package dev.pghush.lab.postgres;

import java.io.IOException;

/** Where a cluster runs: on this machine, or in a container. */
interface Host extends AutoCloseable {
    /** Runs a command as the cluster's owner, and returns its output. */
    String run(String... command) throws IOException;

    /** The command for one of PostgreSQL's programs. */
    String program(String name);

    /** A folder that the cluster's owner may fill. */
    String directory();

    /** The lines of postgresql.conf that say where to listen. */
    String listen();

    /** The loopback port on which this machine reaches the cluster. */
    int port();

    /** The libpq parameters with which the cluster reaches a loopback port of this machine. */
    String reach(int port);

    @Override
    void close();
}
