PACKAGE = atenbind/share/atenbind/java
JAR = $(PACKAGE)/atenbind.jar

hello.jar: $(wildcard *.java) manifest.txt $(JAR)
	rm -rf classes
	javac -cp $(JAR) -d classes *.java
	jar --create --file $@ --manifest manifest.txt -C classes .

$(JAR): $(PACKAGE)/build.sh
	sh $< $@

.PHONY: run
run: hello.jar
	java --enable-native-access=ALL-UNNAMED -cp hello.jar:$(JAR) Hello
