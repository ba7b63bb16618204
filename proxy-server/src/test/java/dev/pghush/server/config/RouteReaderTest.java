package dev.pghush.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.pghush.core.tls.TlsMode;
import dev.pghush.rules.Mode;
import dev.pghush.rules.internal.config.ConfigException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RouteReaderTest {
    @TempDir
    Path folder;

    @Test
    void aRouteInheritsEachKeyThatItDoesNotSet() throws Exception {
        LiveSettings live = load(Map.of(), """
                mode = observe, upstream.connect-timeout = 2s, upstream.tls.mode = verify-full, auth.passwordless-clients = []
                listen.tls { certificate = a.crt, key = a.key }
                routes = [
                  { name = a, listen.address = 1, upstream { address = "a:5432", tls.ca = a.pem } }
                  { name = b, listen { address = 2, tls = null }, upstream.tls.mode = disable, mode = enforce, rules = [], auth.passwordless-clients = auto }
                ]""");
        assertThat(live.routes())
                .extracting(
                        route -> route.listen().tls() != null,
                        route -> route.upstream().mode(),
                        route -> route.upstream().connectTimeout().toSeconds(),
                        RouteSettings::passwordless,
                        route -> route.rules().mode(),
                        route -> route.rules().rules().size())
                .containsExactly(
                        tuple(true, TlsMode.VERIFY_FULL, 2L, List.of(), Mode.OBSERVE, 4),
                        tuple(false, TlsMode.DISABLE, 2L, null, Mode.ENFORCE, 0));
    }

    @Test
    void theFlagToObserveBeatsARoutesOwnMode() throws Exception {
        assertThat(load(Map.of("mode", "observe"), "routes = [{ name = a, mode = enforce }]")
                        .routes())
                .extracting(route -> route.rules().mode(), RouteSettings::modeSetBy)
                .containsExactly(tuple(Mode.OBSERVE, "--observe"));
    }

    @Test
    void aFlagForOneRouteIsRefusedBesideAListOfThem() {
        assertThatThrownBy(() -> load(Map.of("upstream.address", "1"), "routes = [{ name = a, upstream.address = 2 }]"))
                .hasMessageContaining("--upstream: this flag is for one route");
    }

    @Test
    void aMatchOnARouteThatIsNotThereGetsAWarning() throws Exception {
        assertThat(load(Map.of(), """
                rules = [{ name = r, match.route = ["a*", b, c], action = drop }]
                routes = [{ name = a1 }, { name = b, listen.address = 1, rules = [] }]""").routeWarnings())
                .containsExactly(
                        "rule \"r\" has match.route = b, which fits no route that uses it",
                        "rule \"r\" has match.route = c, which fits no route that uses it");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            routes = [{ name = a }, { name = b }] | c:2: routes[1].listen.address is 127.0.0.1:6432, where the route "a" listens
            routes = [{ name = a }, { name = b, listen.address = "*:6432" }] | where the route "a" listens
            routes = [{ name = a }, { name = a, listen.address = 1 }] | is a duplicate
            routes = [{ listen.address = 1 }] | routes[0].name is missing
            routes = [{ name = a, listen.address = 9432 }] | which is admin.address
            routes = [{ name = a }, { name = b, listen.address = 1, upstream.address = 6432 }] | is where the route "a" listens
            routes = [{ name = a, listen.reuse-port = true }] | set it at the top level
            routes = [{ name = a, upstrem.address = 1 }] | did you mean "upstream"
            routes = [{ name = a, limits.keys = 1 }] | routes[0].limits = {...}: unknown key
            upstream.tls.mode = verify-ca, routes = [{ name = a }] | c:2: routes[0].upstream.tls.mode = verify-ca needs ca
            upstream.connect-timeout = 5, routes = [{ name = a }, { name = b, listen.address = 1 }] | c:2: upstream.connect-timeout = 5
            routes = [{ name = a }], tests = [{ name = t, session.route = b, expect.verdict = pass }] | "b" is no route
            """)
    void aMistakeIsNamedOnce(String settings, String problem) {
        assertThatThrownBy(() -> load(Map.of(), settings))
                .isInstanceOfSatisfying(
                        ConfigException.class,
                        e -> assertThat(e.problems()).singleElement().asString().contains(problem));
    }

    private LiveSettings load(Map<String, String> flags, String settings) throws Exception {
        return new ConfigSource(
                        Files.writeString(folder.resolve("c"), "pghush {\n" + settings + "\n}"), Map.of(), flags)
                .load()
                .live();
    }
}
