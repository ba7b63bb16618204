package dev.pghush.lab;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("jmh_generated"))
            .importPackages("dev.pghush");

    @Test
    void modulesDependOneWay() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("lab")
                .definedBy("dev.pghush.lab..")
                .layer("server")
                .definedBy("dev.pghush.server..")
                .layer("rules")
                .definedBy("dev.pghush.rules..")
                .layer("core")
                .definedBy("dev.pghush.core..")
                .whereLayer("lab")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("server")
                .mayOnlyBeAccessedByLayers("lab")
                .whereLayer("rules")
                .mayOnlyBeAccessedByLayers("lab", "server")
                .check(CLASSES);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void onlyTheTransportKnowsOfChannelsAndClocks() {
        var logic = noClasses()
                .that()
                .resideInAnyPackage("..core.protocol..", "..core.session..", "..core.policy..", "dev.pghush.rules..");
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
