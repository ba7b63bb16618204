package dev.pghush.server.run;

import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.server.config.ConfigException;
import dev.pghush.server.config.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The TLS material and the admin token, as loaded from their files at one moment. */
public record Secrets(
        @Nullable ListenerTls listener,
        @Nullable UpstreamTls upstream,
        @Nullable String token) {
    /** Loads the files that the settings name. */
    public static Secrets load(Settings settings) throws ConfigException {
        Settings.Listen listen = settings.listen();
        Settings.Upstream upstream = settings.upstream();
        KeyFiles keys = listen.tls();
        Path tokenFile = settings.admin().tokenFile();
        String setting = "listen.tls";
        try {
            ListenerTls listenerTls =
                    keys == null ? null : ListenerTls.load(keys, listen.clientCa(), listen.tlsRequired());
            setting = "upstream.tls";
            UpstreamTls upstreamTls = UpstreamTls.load(upstream.mode(), upstream.ca(), upstream.tls());
            setting = "admin.token-file";
            return new Secrets(listenerTls, upstreamTls, tokenFile == null ? null : readToken(tokenFile));
        } catch (IOException e) {
            throw new ConfigException(List.of(setting + ": " + e.getMessage()));
        }
    }

    /** Reads a token, without the white space around it. */
    public static String readToken(Path file) throws IOException {
        String token;
        try {
            token = Files.readString(file).strip();
        } catch (IOException e) {
            throw new IOException(
                    file + (Files.exists(file) ? " cannot be read as text by this user" : " does not exist"), e);
        }
        if (!token.matches("[!-~]+")) {
            throw new IOException(
                    file + " must hold one token of printable ASCII; make one with: openssl rand -hex 32");
        }
        return token;
    }

    static List<Path> files(Settings settings) {
        Stream<Path> pairs = Stream.of(
                        settings.listen().tls(), settings.upstream().tls())
                .flatMap(Stream::ofNullable)
                .flatMap(pair -> Stream.of(pair.certificate(), pair.key()));
        return Stream.concat(
                        pairs,
                        Stream.of(
                                        settings.listen().clientCa(),
                                        settings.upstream().ca(),
                                        settings.admin().tokenFile())
                                .flatMap(Stream::ofNullable))
                .toList();
    }

    @Override
    public String toString() {
        return "Secrets";
    }
}
