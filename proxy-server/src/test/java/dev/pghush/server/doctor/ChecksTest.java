package dev.pghush.server.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChecksTest {
    @Test
    void onlyRaisesInsideLoopsAreFound() {
        assertThat(LoopRaises.lines("""
                begin raise notice 'loop';
                  for i in 1..3 LOOP -- end loop
                    RAISE  WARNING 'a'; raise debug 'b';
                    execute $q$ raise notice $q$;
                  end
                  loop;
                  raise notice 'done';
                end""")).containsExactly(3L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PostgreSQL 15.4, compiled by Visual C++ build 1914, 64-bit | true  | WARN
            PostgreSQL 18.1 on x86_64-windows, compiled by msvc-19.44  | true  | WARN
            PostgreSQL 18.1 on x86_64-windows, compiled by msvc-19.44  | false | OK
            PostgreSQL 18.1 on x86_64-pc-linux-gnu                     | true  | OK
            """)
    void theProcessTitleMattersOnWindowsOnly(String version, boolean enabled, Finding.Level level) {
        assertThat(DatabaseChecks.processTitle(version, enabled).level()).isEqualTo(level);
    }
}
