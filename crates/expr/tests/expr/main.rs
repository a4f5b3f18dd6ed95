mod nifi_cases;
