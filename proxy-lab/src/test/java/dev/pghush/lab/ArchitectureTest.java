package dev.pghush.lab;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("jmh_generated"))
            .importPackages("dev.pghush");

    /** The packages from the bottom up. Those in one string are one layer: a released package and its internal half. */
    private static final List<String> LAYERS = List.of(
            "core.policy",
            "core.internal.protocol",
            "core.protocol",
            "core.tls",
            "core.internal",
            "core.internal.memory",
            "core.internal.tally",
            "core.count core.internal.count",
            "core.internal.mute",
            "core.internal.sql",
            "core.internal.conversation",
            "core.internal.traffic",
            "core.session",
            "core.internal.session",
            "core.transport core.internal.socket",
            "core.internal.transport",
            "core-front",
            "rules.internal.text",
            "rules.internal.pattern",
            "rules.internal.template",
            "rules.internal.table",
            "rules.text",
            "rules.syntax",
            "rules.internal.site",
            "rules.match",
            "rules.limit",
            "rules",
            "rules.internal.mute",
            "rules.internal.engine",
            "rules.internal.flood",
            "rules.internal.tally",
            "rules.attribution",
            "rules.internal.config",
            "rules.hocon",
            "rules-front",
            "server.config",
            "server.report",
            "server.admin",
            "server.run",
            "server.analyze",
            "server.exec",
            "server.doctor",
            "server.cli",
            "lab");

    /** What an embedder calls lies above all of its module, but was released in one package with the values that lie below. */
    private static final Map<String, String> FRONTS = Map.of(
            "ProxyServer",
            "core-front",
            "ProxySettings",
            "core-front",
            "ProxySession",
            "core-front",
            "SessionContext",
            "core-front",
            "RuleEngine",
            "rules-front",
            "Explanation",
            "rules-front",
            "Explainer",
            "rules-front");

    @Test
    void nothingDependsOnALayerAboveIt() {
        assertThat(CLASSES.stream()
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(use -> use.getTargetClass().getPackageName().startsWith("dev.pghush"))
                        .filter(use -> layer(use.getTargetClass()) > layer(use.getOriginClass()))
                        .map(Dependency::getDescription))
                .isEmpty();
    }

    @Test
    void theLabsPackagesHaveNoCycles() {
        slices().matching("dev.pghush.lab.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    private static int layer(JavaClass type) {
        String outermost = type.getBaseComponentType().getName().replaceAll(".*\\.|\\$.*", "");
        String name = FRONTS.getOrDefault(
                outermost,
                type.getPackageName()
                        .replaceFirst("dev\\.pghush\\.(lab)?", "$1")
                        .replaceFirst("^lab.*", "lab"));
        return IntStream.range(0, LAYERS.size())
                .filter(i -> List.of(LAYERS.get(i).split(" ")).contains(name))
                .findFirst()
                .orElseThrow(() -> new AssertionError(name + " has no place among the layers"));
    }

    @Test
    void onlyTheTransportKnowsOfChannelsAndClocks() {
        var logic = noClasses()
                .that()
                .resideInAnyPackage(
                        "..core.protocol..",
                        "..core.internal.session..",
                        "..core.internal.conversation..",
                        "..core.internal.sql..",
                        "..core.policy..",
                        "dev.pghush.rules..");
        logic.should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.netty.channel..", "java.nio.channels..")
                .check(CLASSES);
        logic.should()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(CLASSES);
    }

    @Test
    void nullAwayChecksEveryPackage() {
        assertThat(CLASSES).allMatch(type -> type.getPackage().isAnnotatedWith(NullMarked.class));
    }
}
