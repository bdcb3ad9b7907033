<?xml version="1.0" encoding="UTF-8"?>
<!-- The servers and plugins that io.rowtail.rig.Jars fetches. They stay out of the main build: it would download
     them on every first use, and one class path cannot hold two versions of Kafka. -->
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.rowtail</groupId>
  <artifactId>rowtail-rig</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <!-- Everything comes from Central, so the repository that Debezium's POMs add is overridden with a disabled one. -->
  <repositories>
    <repository>
      <id>confluent</id>
      <url>file:disabled</url>
      <releases>
        <enabled>false</enabled>
      </releases>
      <snapshots>
        <enabled>false</enabled>
      </snapshots>
    </repository>
  </repositories>

  <build>
    <defaultGoal>dependency:copy-dependencies</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <includeScope>runtime</includeScope>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>kafka</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.kafka</groupId>
          <artifactId>${jars.artifact}</artifactId>
          <version>${jars.version}</version>
        </dependency>
        <dependency>
          <groupId>org.slf4j</groupId>
          <artifactId>slf4j-simple</artifactId>
          <version>1.7.36</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>debezium</id>
      <dependencies>
        <dependency>
          <groupId>io.debezium</groupId>
          <artifactId>${jars.artifact}</artifactId>
          <version>${jars.version}</version>
          <!-- A plugin takes these from its worker. -->
          <exclusions>
            <exclusion>
              <groupId>com.fasterxml.jackson.core</groupId>
              <artifactId>*</artifactId>
            </exclusion>
            <exclusion>
              <groupId>org.apache.kafka</groupId>
              <artifactId>*</artifactId>
            </exclusion>
            <exclusion>
              <groupId>org.slf4j</groupId>
              <artifactId>*</artifactId>
            </exclusion>
          </exclusions>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
