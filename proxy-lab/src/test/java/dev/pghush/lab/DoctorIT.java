package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Certificates;
import org.junit.jupiter.api.Test;

class DoctorIT extends Rig {
    @Test
    void reportsEachFindingWithItsCure() throws Exception {
        POSTGRES.sql("alter role visitor in database template1 set log_min_messages = notice");
        Hush proxy = proxy(listenerTls(Certificates.issue("localhost", CA)) + "upstream.tls.mode = require");
        Printed doctor = pghush(
                "doctor",
                "--config",
                proxy.file().toString(),
                "--listen",
                String.valueOf(proxy.port()),
                "--url",
                url("postgres"));
        assertThat(doctor.status()).isZero();
        assertThat(doctor.out())
                .containsPattern("OK +the server at .* a round trip takes [0-9.]+ ms")
                .containsPattern("OK +the proxy at .* takes [0-9.]+ ms")
                .containsPattern("WARN +pg_hba.conf line 7 trusts the proxy's address .*\n +cure: ")
                .containsPattern("WARN +the proxy and the server have different certificates.*\n +cure: ")
                .containsPattern("WARN +the server's certificate expires on")
                .containsPattern("WARN +log_min_messages is notice for role visitor in database template1")
                .contains(
                        "client_min_messages is notice",
                        "dblink is in use",
                        "flood(integer) raises a notice inside a loop, at line 4",
                        "update_process_title")
                .doesNotContain("report_row", "SKIPPED");
    }

    @Test
    void saysWhatItMayNotReadAndWhatItCannotReach() {
        String nowhere = String.valueOf(Machine.freePort());
        assertThat(pghush("doctor", "--listen", nowhere, "--url", url("visitor"))
                        .out())
                .containsPattern("SKIPPED +skipped pg_hba.conf: .*permission denied")
                .contains("cannot use the proxy", "inside a loop");
        Printed down = pghush(
                "doctor",
                "--listen",
                nowhere,
                "--url",
                "jdbc:postgresql://127.0.0.1:" + nowhere + "/x?password=hunter2");
        assertThat(down.status()).isOne();
        assertThat(down.out()).contains("cannot use the server").doesNotContain("hunter2");
    }

    private static String url(String user) {
        return "jdbc:postgresql://127.0.0.1:" + POSTGRES.port() + "/postgres?user=" + user;
    }
}
