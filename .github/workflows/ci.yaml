name: ci
on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container:
      image: debian:bookworm
      # An ordinary user's Chromium has a sandbox, whose setuid helper makes namespaces.
      options: --init --cap-add SYS_ADMIN
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends git ca-certificates curl bzip2
      - uses: actions/checkout@v4
        # .ci/signatures builds the releases from the history.
        with: { fetch-depth: 0 }
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      # The tests make the image's runtime with this JDK, and build and run all else with Debian's 17.
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 25 }
      - run: |
          git config --global --add safe.directory '*'
          export PGHUSH_IMAGE_JDK=$JAVA_HOME
          JAVA_HOME=/usr/lib/jvm/java-17-openjdk-amd64 PATH=/usr/bin:$PATH .ci/run

  # The runtime is trained on the processor that it is for.
  package:
    if: github.ref_type == 'tag'
    needs: test
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 25 }
      - run: echo "PGHUSH_IMAGE_JDK=$JAVA_HOME" >> "$GITHUB_ENV"
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends maven postgresql
      - run: deploy/package/build
      - uses: actions/upload-artifact@v4
        with:
          name: package-${{ matrix.runner }}
          if-no-files-found: error
          path: |
            proxy-server/target/pghush-*-linux-*.tar.gz
            proxy-server/target/pghush_*.deb

  publish:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - name: Name the release
        run: |
          echo "VERSION=${GITHUB_REF_NAME#v}" >> "$GITHUB_ENV"
          echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >> "$GITHUB_ENV"
      - name: Build the archive and its SBOM
        run: |
          mvn --batch-mode -Dmaven.test.skip=true -Psbom --projects proxy-server --also-make package
          test "$(./pghush --version)" = "pghush $VERSION"
          cp proxy-server/target/pghush.tar.gz "pghush-$VERSION.tar.gz"
          cp proxy-server/target/bom.json "pghush-$VERSION.cdx.json"
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: docker/build-push-action@v6
        with:
          context: .
          file: deploy/image/Dockerfile
          platforms: linux/amd64,linux/arm64
          tags: ${{ env.IMAGE }}:${{ env.VERSION }}
          sbom: true
          push: true
      - uses: actions/download-artifact@v4
        with: { pattern: "package-*", merge-multiple: true, path: packages }
      - name: Publish the chart and the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sed -i "s|repository: pghush|repository: $IMAGE|" deploy/helm/pghush/values.yaml
          helm package deploy/helm/pghush --version "$VERSION" --app-version "$VERSION"
          helm push "pghush-$VERSION.tgz" "oci://${IMAGE%/*}/charts"
          gh release create "$GITHUB_REF_NAME" --generate-notes "pghush-$VERSION".* packages/*
