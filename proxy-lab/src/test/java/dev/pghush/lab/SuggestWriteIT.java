package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.pghush.lab.wire.Wire;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("any-server")
class SuggestWriteIT extends Rig {
    @Test
    void floodsBeyondTheLimitAreNotLeftOutInSilence() throws Exception {
        Hush proxy = proxy("mode = observe");
        login(proxy.port())
                .query("select flood(900); do $$ begin for i in 1..500 loop raise notice 'x'; end loop; end $$");

        assertThat(pghush("suggest", "--admin", proxy.admin().address(), "--limit", "1")
                        .err())
                .contains("Raise --limit for the smaller ones, such as inline_code_block:1");
    }

    @Test
    void theRuleThatAFindingNamesIsSuggested() throws Exception {
        Hush proxy = proxy("");
        Wire session = login(proxy.port());
        for (int i = 0; i < 200; i++) {
            session.query("select flood(1)");
        }
        login(proxy.port(), "application_name", "export").query("select repeat('x', 1000000)");

        String admin = "--admin=" + proxy.admin().address();
        assertThat(pghush("traffic", admin).out()).contains("[steady-notices]", "hush-flood-");
        assertThat(pghush("suggest", admin).out()).contains("hush-flood-");
    }

    @Test
    void anEditThatIsSavedWhileSuggestWaitsForTheProxyIsKept(@TempDir Path folder) throws Exception {
        Hush proxy = proxy("mode = observe");
        login(proxy.port()).query("select flood(500)");
        Path file = Files.writeString(folder.resolve("c"), "pghush {}\n");

        // It stands before the admin port, and saves the edit between the request and its answer.
        HttpServer editor = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        editor.createContext("/", exchange -> {
            Files.writeString(file, "pghush { mode = observe } # edited\n");
            URLConnection admin = URI.create("http://" + proxy.admin().address() + exchange.getRequestURI())
                    .toURL()
                    .openConnection();
            try (exchange;
                    InputStream answer = admin.getInputStream()) {
                exchange.getResponseHeaders().set("Content-Type", admin.getContentType());
                exchange.sendResponseHeaders(200, 0);
                answer.transferTo(exchange.getResponseBody());
            }
        });
        editor.start();
        try {
            String address = "127.0.0.1:" + editor.getAddress().getPort();
            Printed printed = pghush("suggest", "--admin", address, "--config", file.toString(), "--write");
            assertThat(printed.status()).as(printed.err()).isZero();
        } finally {
            editor.stop(0);
        }
        assertThat(file).content().contains("mode = observe } # edited", "hush-flood");
    }
}
