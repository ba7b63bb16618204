package dev.pghush.server.analyze;

/** What other programs put around a server's lines. {@link Tags} takes off those of text, and {@link JsonLog} the others. */
enum Wrapper {
    NONE(""),
    SYSLOG("syslog or journalctl"),
    JOURNAL("journalctl's JSON"),
    CRI("a CRI log"),
    KUBECTL("kubectl logs"),
    COMPOSE("docker compose logs"),
    TIMES("lines with added times"),
    DOCKER("Docker's json-file"),
    CLOUD_NATIVE_PG("a CloudNativePG log"),
    GOOGLE("a Google Cloud export"),
    AZURE("an Azure export"),
    CLOUDWATCH("a CloudWatch export");

    final String shown;

    Wrapper(String shown) {
        this.shown = shown;
    }

    /** Whether it is a cloud's export, which promises no order and may be cut into files that overlap. */
    boolean unordered() {
        return this == GOOGLE || this == AZURE || this == CLOUDWATCH;
    }
}
