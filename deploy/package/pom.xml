<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- The parent's timestamp would replace the times of the jars, which the AOT cache checks. So this has no parent. -->
  <groupId>dev.pghush</groupId>
  <artifactId>debian-package</artifactId>
  <version>${revision}</version>
  <packaging>pom</packaging>
  <description>Turns the Linux archive into a Debian package. The script "build" runs this, and sets its properties.</description>

  <build>
    <directory>${work}/target</directory>
    <plugins>
      <plugin>
        <groupId>org.vafer</groupId>
        <artifactId>jdeb</artifactId>
        <version>1.14</version>
        <configuration>
          <deb>${package}</deb>
          <controlDir>${project.basedir}/debian</controlDir>
          <skipPOMs>false</skipPOMs>
          <attach>false</attach>
          <dataSet>
            <data>
              <type>archive</type>
              <src>${archive}</src>
              <mapper>
                <type>perm</type>
                <prefix>/opt</prefix>
              </mapper>
            </data>
            <data>
              <type>link</type>
              <linkName>/usr/bin/pghush</linkName>
              <linkTarget>/opt/pghush/bin/pghush</linkTarget>
            </data>
            <data>
              <type>directory</type>
              <src>${work}/pghush/share</src>
              <mapper>
                <type>perm</type>
                <prefix>/usr/share</prefix>
              </mapper>
            </data>
            <data>
              <type>file</type>
              <src>${work}/pghush/systemd/pghush.service</src>
              <dst>/lib/systemd/system/pghush.service</dst>
            </data>
            <data>
              <type>file</type>
              <src>${project.basedir}/pghush.conf</src>
              <dst>/etc/pghush/pghush.conf</dst>
              <conffile>true</conffile>
            </data>
          </dataSet>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
