package dev.pghush.server.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChecksTest {
    @Test
    void onlyRaisesInsideLoopsAreFound() {
        assertThat(raisesInLoops("plpgsql", """
                begin raise notice 'loop'; my_loop := E'it\\'s a loop';
                  for i in 1..3 LOOP -- end loop
                    RAISE  WARNING 'a'; raise debug 'b';
                    execute $q$ raise notice $q$;
                  end
                  loop;
                  raise notice 'done';
                end""")).containsExactly(3);
    }

    @Test
    void aPythonLoopEndsWithItsIndentation() {
        assertThat(raisesInLoops("plpython3u", """
                plpy.notice("for a start")
                for row in plpy.execute('''
                select 1'''
                ):
                # plpy.notice(row)

                    if row:
                        plpy.warning(row)
                    plpy.debug(row)
                plpy.notice("done")
                while more(): plpy.info("again")""")).containsExactly(8, 11);
    }

    @Test
    void aPerlOrTclLoopEndsWithItsBrace() {
        assertThat(raisesInLoops("plperl", """
                if ($_[0]) { elog(NOTICE, "for {"); }
                foreach my $i (0 .. $#rows) {
                  if ($i) { elog(NOTICE, $rows[$i]{name}); }
                  elog(DEBUG, $i);
                }
                elog(INFO, 'done');""")).containsExactly(3);
        assertThat(raisesInLoops("pltcl", """
                for {set i 0} {$i < 9} {incr i} {
                  elog NOTICE "row $i"
                }
                elog NOTICE done""")).containsExactly(2);
    }

    private static Stream<Integer> raisesInLoops(String language, String source) {
        return FunctionBody.of(language, source).raises().stream()
                .filter(FunctionBody.Step::inLoop)
                .map(FunctionBody.Step::line);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PostgreSQL 15.4, compiled by Visual C++ build 1914, 64-bit | true  | WARN
            PostgreSQL 18.1 on x86_64-windows, compiled by msvc-19.44  | true  | WARN
            PostgreSQL 18.1 on x86_64-windows, compiled by msvc-19.44  | false | OK
            PostgreSQL 18.1 on x86_64-pc-linux-gnu                     | true  | OK
            """)
    void theProcessTitleMattersOnWindowsOnly(String version, boolean enabled, Diagnosis.Level level) {
        assertThat(DatabaseChecks.processTitle(version, enabled).level()).isEqualTo(level);
    }
}
