package dev.pghush.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.transport.Address;
import dev.pghush.server.config.Addresses;
import dev.pghush.server.run.Secrets;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command that asks a running proxy. */
abstract class AdminCommand extends Subcommand {
    private static final int TIMEOUT_MILLIS = 30_000;

    @Option(
            names = "--admin",
            paramLabel = "ADDR",
            defaultValue = "${env:PGHUSH_ADMIN_ADDRESS:-127.0.0.1:9432}",
            description = "The proxy's admin address (default: ${DEFAULT-VALUE}).")
    String admin = "";

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            defaultValue = "${env:PGHUSH_ADMIN_TOKEN_FILE}",
            description = "The file with the admin token, if the proxy has one.")
    @Nullable
    Path tokenFile;

    /** The answer of {@code /api/offenders}, as it came. */
    String offenders(int limit) throws IOException {
        try (InputStream in = get("/api/offenders?limit=" + limit, "application/json")) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    InputStream get(String path, String type) throws IOException {
        Address.Tcp address;
        try {
            address = Addresses.reachable(Addresses.tcp(admin, Addresses.DEFAULT_ADMIN.port()));
        } catch (IllegalArgumentException e) {
            throw wrongUsage("--admin: " + e.getMessage());
        }
        HttpURLConnection http = (HttpURLConnection)
                URI.create("http://" + address + path).toURL().openConnection(java.net.Proxy.NO_PROXY);
        http.setConnectTimeout(TIMEOUT_MILLIS);
        http.setReadTimeout(TIMEOUT_MILLIS);
        http.setInstanceFollowRedirects(false);
        if (tokenFile != null) {
            http.setRequestProperty("Authorization", "Bearer " + Secrets.readToken(tokenFile));
        }
        int status;
        try {
            status = http.getResponseCode();
        } catch (IOException e) {
            throw new IOException(
                    "no proxy answers at " + address + " (" + e.getMessage()
                            + "); start one with `pghush run`, or name it with --admin",
                    e);
        }
        if (status == HttpURLConnection.HTTP_UNAUTHORIZED) {
            throw new IOException(
                    "the proxy at " + address + " wants its admin token; give the right file with --token-file");
        } else if (status == HttpURLConnection.HTTP_FORBIDDEN || status == HttpURLConnection.HTTP_UNAVAILABLE) {
            throw new IOException(address + " refused: "
                    + new String(
                                    requireNonNullElse(http.getErrorStream(), InputStream.nullInputStream())
                                            .readNBytes(500),
                                    UTF_8)
                            .strip());
        } else if (status != HttpURLConnection.HTTP_OK || !type.equals(http.getContentType())) {
            throw new IOException(address + " is not the admin address of a pghush; name that with --admin");
        }
        return http.getInputStream();
    }
}
